"""A model saved by version 0.1, which every later version must keep reading. Never save it anew.

It is the default network, trained on the toy walks and squats. Its large tensors were rounded to three
levels so that the file compresses.
"""

import lzma
from pathlib import Path

import pytest
import torch
from pytest import approx

from simradar import Model, evaluate
from tests.learn.toys import toy_set


def fixed_window():
    points = torch.arange(20 * 64 * 5.0).reshape(1, 20, 64, 5).sin() * (torch.arange(64) < 6).unsqueeze(-1)
    return points, torch.tensor([6, 2.5, 0.4, 0.1]).expand(1, 20, 4)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("release") / "model.safetensors"
    path.write_bytes(lzma.decompress(Path(__file__).with_name("model-0.1.safetensors.xz").read_bytes()))
    return Model.load(path)


def test_it_computes_what_it_did(model):
    assert (model.task, model.classes, model.preprocessing.window_s) == ("activity", ("squat", "walk"), 2)
    assert model.network(*fixed_window())[0].tolist() == approx([-2.4136, 1.0589], abs=1e-3)


def test_it_still_understands_our_preprocessing(model):
    assert evaluate(model, toy_set(takes=[8])).accuracy > 0.9
