"""The networks that have names. Any of them serves either task."""

from simradar.errors import InputError
from simradar.learn.networks.base import Network
from simradar.learn.networks.baselines import AlexNet, MultiScaleCNN, ResNet50
from simradar.learn.networks.cnn3d import MultiChannel3DCNN, SingleChannel3DCNN
from simradar.learn.networks.gait import GaitNetwork
from simradar.learn.networks.mcl import MCL, IdradCNN, NarrowMCL
from simradar.learn.networks.motion import MotionNetwork
from simradar.learn.networks.points import PointNetwork
from simradar.settings import unknown

NETWORKS: dict[str, type[Network]] = {
    "motion": MotionNetwork,
    "points": PointNetwork,
    "gait": GaitNetwork,
    "mc3dcnn": MultiChannel3DCNN,
    "sc3dcnn": SingleChannel3DCNN,
    "mcl": MCL,
    "mcl-narrow": NarrowMCL,
    "idrad-cnn": IdradCNN,
    "alexnet": AlexNet,
    "multiscale": MultiScaleCNN,
    "resnet50": ResNet50,
}


def network_named(name: str) -> type[Network]:
    if name not in NETWORKS:
        raise InputError(unknown("model", name, list(NETWORKS)))
    return NETWORKS[name]
