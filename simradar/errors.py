"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager

from kinematics.errors import KinematicsError


class InputError(ValueError):
    """Bad input. The message names the file or setting, the cause and the way out."""


@contextmanager
def kinematics_errors() -> Iterator[None]:
    """`kinematics` knows no radar, so its error for bad input is not ours."""
    try:
        yield
    except KinematicsError as error:
        raise InputError(str(error)) from None
