import numpy as np
import pytest

from kinematics import Area, draw_subject


@pytest.fixture
def subject():
    return draw_subject(0, 0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def room():
    return Area.rectangle((-2, 2), (1, 6))
