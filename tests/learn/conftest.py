import pytest

from simradar import train
from tests.learn.toys import saved, toy_set


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("toys"), toy_set())


@pytest.fixture(scope="session")
def toy_run(toy_folder, tmp_path_factory):
    """The default network, trained to tell walking from squatting."""
    return train(toy_folder, out=tmp_path_factory.mktemp("run"), epochs=3, device="cpu")
