"""Repeated two-footed hops: free flight, then a springy contact."""

import numpy as np

from kinematics.curves import ease, smooth
from kinematics.pose import Pose

GRAVITY_MPS2 = 9.81
_LONGEST_PUSH_S = 0.75


def hop(pose: Pose, phase: np.ndarray, period_s: np.ndarray, flight_s: np.ndarray) -> np.ndarray:
    """Make a standing pose take off at every whole `phase`. Returns how far it crouches, in m."""
    since_take_off_s = phase % 1 * period_s
    launch_mps = GRAVITY_MPS2 * flight_s / 2
    flying = since_take_off_s < flight_s
    air_m = flying * (launch_mps - GRAVITY_MPS2 * since_take_off_s / 2) * since_take_off_s

    # The landing and the next push each dip the body. In quick hops they merge into one dip.
    push_s = np.minimum(period_s - flight_s, _LONGEST_PUSH_S)
    from_edges = np.array([since_take_off_s - flight_s, period_s - since_take_off_s]) / push_s
    from_edges = from_edges.clip(0, 1)
    dip_m = ~flying * launch_mps * push_s * (from_edges * (1 - from_edges) ** 2).sum(axis=0)
    extended = np.where(flying, 1.0, (1 - ease(from_edges)).sum(axis=0))

    tiptoe_rad = np.minimum(0.15 + 1.1 * flight_s, 0.6)
    tiptoe_m = pose.toe_pivot_m(-tiptoe_rad)[1]
    pose.lift_heels(smooth(tiptoe_rad * extended * (1 - ease(dip_m / (2.2 * tiptoe_m))), 0.015))
    height_m = smooth(air_m + tiptoe_m * extended - 1.15 * dip_m, 0.012)
    pose.pelvis_m[2] += height_m - 0.015
    pose.ankle_m[:, 2] += smooth(air_m, 0.012)

    crouch_m = smooth(np.maximum(-height_m, 0), 0.04)
    pose.pelvis_m[0] -= 0.3 * crouch_m
    return crouch_m
