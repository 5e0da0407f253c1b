"""Which changes to a window would make it another class, found from the data and not from names."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from simradar.learn.augmentation import Augmentation
from simradar.learn.inputs.cutting import Window
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import Model

NONE = -1
WINDOWS_PER_CLASS = 48
SURE = 0.25  # a mirror image must get this share of the probability that the class itself gets
CLEAR = 2.0  # and a class that is its own image, this many times that of any other
MOVED = 0.25  # of the probability goes from one class to another, between a change's least and its most


def mirror_images(model: Model, windows: Windows) -> NDArray[np.int64]:
    """(class,): the class that a half-trained model takes each one's mirror image for, or NONE.

    A squat is its own image, and a left lunge that of a right lunge. The two must agree both ways.
    """
    classes = len(windows.classes)
    plain, mirrored = np.zeros((2, classes, classes))
    for label, sample in enumerate(samples_of(windows)):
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


def told_apart_by(setting: str, augmentation: Augmentation, model: Model, windows: Windows) -> list[int]:
    """The classes that a half-trained model cannot keep apart under this change, such as a slow and a brisk
    walk under tempo. More of it turns the one into the other, and less of it turns that one back."""
    flow = np.zeros((len(windows.classes),) * 2)
    for label, sample in enumerate(samples_of(windows, WINDOWS_PER_CLASS // 2)):
        for sign in (1, -1) if sample else ():  # a model may keep a class that the data lacks
            changes = augmentation.extreme(setting, sign, len(sample))
            flow[label] += sign * model.probabilities(sample, changes).mean(axis=0)
    return np.unique(np.nonzero(np.minimum(flow, -flow.T) > MOVED)).tolist()


def samples_of(windows: Windows, most: int = WINDOWS_PER_CLASS) -> list[list[Window]]:
    """For each class, some windows that show someone."""
    rng = np.random.default_rng(0)
    members = (np.flatnonzero(windows.present & (windows.labels == c)) for c in range(len(windows.classes)))
    return [[windows.items[index] for index in rng.permutation(own)[:most]] for own in members]
