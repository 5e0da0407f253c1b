"""Recovers joint positions from the features of HumanML3D and KIT-ML, which text-to-motion models write."""

import numpy as np

JOINTS_BY_WIDTH = {263: 22, 251: 21}


def feature_joints(features: np.ndarray) -> np.ndarray:
    """(frame, feature) to (frame, joint, 3), with y up.

    A frame starts with half the root's turn to the next frame, its step in x and z, and its height. The other
    joints follow, about the root's point on the floor. All are in axes that turn with the body.
    """
    others = JOINTS_BY_WIDTH[features.shape[1]] - 1
    features = features[:, : 4 + 3 * others].astype(float)
    turn = np.exp(2j * (np.cumsum(features[:, 0]) - features[:, 0]))  # of x + iz
    root = np.concatenate([[0], np.cumsum((features[:-1, 1:3] @ [1, 1j]) * turn[1:])])
    local = np.concatenate(
        [features[:, None, 3:4] * [0, 1, 0], features[:, 4:].reshape(-1, others, 3)], axis=1
    )
    floor = root[:, None] + (local[..., ::2] @ [1, 1j]) * turn[:, None]
    return np.stack([floor.real, local[..., 1], floor.imag], axis=-1)
