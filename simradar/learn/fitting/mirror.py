"""Which class a window belongs to once left and right are swapped, found from the data and not from names."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from simradar.learn.inputs.windows import Windows
from simradar.learn.model import Model

NONE = -1
WINDOWS_PER_CLASS = 48
SURE = 0.25  # a mirror image must get this share of the probability that the class itself gets
CLEAR = 2.0  # and a class that is its own image, this many times that of any other


def mirror_images(model: Model, windows: Windows) -> NDArray[np.int64]:
    """(class,): the class that a half-trained model takes each one's mirror image for, or NONE.

    A squat is its own image, and a left lunge that of a right lunge. The two must agree both ways.
    """
    classes, rng = len(windows.classes), np.random.default_rng(0)
    plain, mirrored = np.zeros((2, classes, classes))
    for label in range(classes):
        own = rng.permutation(np.flatnonzero(windows.present & (windows.labels == label)))[:WINDOWS_PER_CLASS]
        sample = [windows.items[index] for index in own]
        plain[label] = model.probabilities(sample).mean(axis=0)
        mirrored[label] = model.applied(
            lambda points, body: model.network(points * points.new_tensor([-1, 1, 1, 1, 1]), body).softmax(1),
            sample,
        ).mean(axis=0)
    mutual, every = np.sqrt(mirrored * mirrored.T), np.arange(classes)
    image = linear_sum_assignment(mutual, maximize=True)[1]
    rival = (mutual - np.diag(mutual.diagonal())).max(axis=1)
    sure = (image[image] == every) & (mutual[every, image] > SURE * plain.diagonal())
    # Taking a class for its own image wrongly would merge it with its true one.
    sure &= (image != every) | (mutual.diagonal() > CLEAR * rival)
    return np.where(sure & sure[image], image, NONE)
