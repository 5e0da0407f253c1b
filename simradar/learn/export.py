"""Models that leave Python: ONNX, checked against torch."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from simradar.errors import InputError
from simradar.files import atomic
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.model import Model

TOLERANCE = 1e-3
INPUTS = {"points": ["points", "body"], "spectrogram": ["spectrogram", "features"]}


class _Exported(torch.nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network = model.network

    def forward(self, signal: torch.Tensor, summary: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        embedding = torch.nn.functional.normalize(self.network.embed(signal, summary))
        return self.network(signal, summary).softmax(1), embedding


def export_onnx(run: str | Path | Model, out: str | Path) -> float:
    """Write one file, with the task, classes and preprocessing as JSON in its metadata.

    Gives the largest difference between onnxruntime's outputs and torch's. Over 0.001, nothing is written.
    """
    try:
        import onnx
        import onnxruntime
        import onnxscript  # noqa: F401 - torch's exporter needs it
    except ImportError:
        raise InputError("export needs the onnx extra: pip install 'simradar[onnx]'") from None
    model, out = Model.load(run), Path(out)
    module, names = _Exported(model).eval(), INPUTS[model.preprocessing.sees]
    metadata = model.card.model_dump(
        mode="json", include={"network", "task", "classes", "preprocessing", "job"}
    )
    if out.exists() and not (out.is_file() and json.dumps(model.card.job).encode() in out.read_bytes()):
        raise InputError(f"{out}: exists, and is not an export of this model. Use another --out.")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns of its own internals
        windows = {0: torch.export.Dim.DYNAMIC}
        program: Any = torch.onnx.export(
            module,
            _examples(model.preprocessing, 2),
            input_names=names,
            output_names=["probabilities", "embedding"],
            dynamic_shapes=(windows, windows),
            dynamo=True,
            verbose=False,
        )
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of whoever exported
    onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in metadata.items()})
    content, inputs = graph.SerializeToString(), _examples(model.preprocessing, 5)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    outputs = session.run(None, {name: tensor.numpy() for name, tensor in zip(names, inputs, strict=True)})
    with torch.inference_mode():
        difference = max(
            float(np.abs(a - b.numpy()).max()) for a, b in zip(outputs, module(*inputs), strict=True)
        )
    if not difference < TOLERANCE:
        raise InputError(
            f"{out}: not written, as onnxruntime and torch differ by {difference:.2g}. Update both."
        )
    with atomic(out) as scratch:
        scratch.write_bytes(content)
    return difference


def _examples(preprocessing: Preprocessing, windows: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Random inputs of plausible size, empty frames among them."""
    generator, frames = torch.Generator().manual_seed(windows), preprocessing.frames
    if preprocessing.sees == "spectrogram":
        shape = windows, frames, len(preprocessing.velocity_mps)
        return 3 * torch.rand(shape, generator=generator) ** 4, 2 * torch.rand(
            windows, 4, generator=generator
        )
    point_shape, body_shape = preprocessing.point_shapes
    body = torch.rand(windows, *body_shape, generator=generator)
    body[..., 0] = (body[..., 0] * 12).floor()
    points = torch.randn(windows, *point_shape, generator=generator) * torch.tensor([0.2, 0.2, 1, 1, 5])
    return points * (torch.arange(point_shape[1]) < body[..., :1]).unsqueeze(-1), body
