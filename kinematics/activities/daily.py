"""Ordinary life at home, without falls. It is so lively that ten minutes hold every kind of thing.

Sitting down, standing up, lying down and getting up come about on the way from one to the next.
"""

from kinematics.activity import Routine

ACTIVITY = Routine(
    {
        "walk": (3, (3.0, 12.0)),
        "stand": (2, (2.0, 10.0)),
        "other": (2, (4.0, 14.0)),
        "bend": (2, (0.5, 2.0)),
        "sit": (3, (5.0, 30.0)),
        "lie": (2, (8.0, 40.0)),
    }
)
