import copy

import pytest
import torch
from torch.testing import assert_close

from simradar.learn.networks import NETWORKS
from simradar.learn.networks.cnn3d import fill_frames
from tests.learn.literal import literal_logits, random_windows


@pytest.mark.parametrize("name", ["mc3dcnn", "sc3dcnn"])
def test_the_folded_network_is_the_literal_conv3d_one(name):
    torch.manual_seed(0)
    folded = NETWORKS[name](9, 0, 4)
    folded.dropout.p = 0
    for branch in folded.branches:
        torch.nn.init.normal_(branch.first.norm.weight)  # negative gains turn the max-pool around
        torch.nn.init.normal_(branch.first.norm.bias)
    literal, inputs, labels = copy.deepcopy(folded), random_windows(5, frames=9), torch.arange(5) % 4
    logits = folded(*inputs), literal_logits(literal, *inputs)
    assert_close(*logits, atol=1e-4, rtol=1e-4)
    for one in logits:
        torch.nn.functional.cross_entropy(one, labels).backward()
    for ours, theirs in zip(folded.parameters(), literal.parameters(), strict=True):
        assert (ours.grad - theirs.grad).norm() < 0.02 * theirs.grad.norm()
    for layer, other in zip(folded.branches, literal.branches, strict=True):
        assert_close(layer.first.norm.running_var, other.first.norm.running_var)
    assert_close(folded.eval()(*inputs), literal_logits(literal.eval(), *inputs), atol=1e-4, rtol=1e-4)


def test_frames_are_filled_by_repeating_each_point_in_place():
    points = torch.zeros(1, 1, 64, 5)
    points[0, 0, :2, 0] = torch.tensor([1.0, 2.0])
    assert fill_frames(points, torch.tensor([[2.0]]))[0, 0, :, 0].tolist() == [1] * 32 + [2] * 32


def test_the_point_network_ignores_the_order_of_points():
    network, (points, body) = NETWORKS["points"](20, 0, 3).eval(), random_windows(2, frames=20)
    shuffled = points.clone()
    for window in range(2):
        for frame, count in enumerate(body[window, :, 0].int().tolist()):
            shuffled[window, frame, :count] = points[window, frame, torch.randperm(count)]
    assert not torch.equal(points, shuffled)
    assert_close(network(points, body), network(shuffled, body))


def test_mcl_has_the_sizes_of_the_papers_table():
    with torch.device("meta"):
        network = NETWORKS["mcl"](45, 205, 5)
    dense = [(m.in_features, m.out_features) for m in network.modules() if isinstance(m, torch.nn.Linear)]
    assert dense == [(1600, 128), (128, 5), (4, 5), (5, 5), (5, 5), (9229, 1000), (1000, 100), (100, 10)]


def test_mcl_fuses_its_two_verdicts_as_in_equation_1():
    network, spectrogram, features = NETWORKS["mcl"](8, 12, 3).eval(), torch.rand(2, 8, 12), torch.rand(2, 4)
    outputs = []
    for part in (network.head, network.feature_network, network.context_network):
        part.register_forward_hook(lambda module, inputs, output: outputs.append(output))
    fused = network(spectrogram, features).exp()
    first, second, weights = outputs[0].softmax(1), outputs[1].softmax(1), outputs[2].sigmoid()
    assert_close(fused, first * weights[:, :3] + second * weights[:, 3:])


@pytest.mark.parametrize("name", [name for name, kind in NETWORKS.items() if kind.sees == "spectrogram"])
@pytest.mark.parametrize("shape", [(45, 205), (20, 33)])
def test_input_sizes_follow_the_data(name, shape):
    with torch.device("meta"):
        assert NETWORKS[name](*shape, 7)(torch.rand(2, *shape), torch.rand(2, 4)).shape == (2, 7)


def test_resnet_has_fifty_layers():
    with torch.device("meta"):
        network = NETWORKS["resnet50"](45, 205, 1000)
    # The usual count for three input channels is 25,557,032.
    assert sum(tensor.numel() for tensor in network.parameters()) == 25_557_032 - 2 * 64 * 49
