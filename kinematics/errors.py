"""The one error that bad input raises."""


class KinematicsError(ValueError):
    """Bad input; the message names the cause and the way out."""
