"""Tensors and their description in one safetensors file, which loads without running code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from simradar.errors import InputError
from simradar.files import atomic

FORMAT_VERSION = 2  # 1 lacks some fields of the card, and opens unchanged


def _checksum(tensors: Mapping[str, torch.Tensor], description: str) -> str:
    digest = hashlib.sha256(description.encode())
    for name in sorted(tensors):
        digest.update(tensors[name].reshape(-1).numpy().data)
    return digest.hexdigest()


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], description: Mapping[str, Any]) -> None:
    plain = {
        name: t.detach().cpu().clone(memory_format=torch.contiguous_format) for name, t in tensors.items()
    }
    text = json.dumps({"format_version": FORMAT_VERSION, **description})
    with atomic(path) as scratch:
        scratch.write_bytes(save(plain, {"simradar": text, "sha256": _checksum(plain, text)}))


def read_tensors(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            metadata, names = file.metadata(), file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
        if metadata["sha256"] != _checksum(tensors, metadata["simradar"]):
            raise ValueError("wrong checksum")
        description = json.loads(metadata["simradar"])
        version = int(description.pop("format_version"))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: damaged, or not written by simradar ({error}). Use a copy of it, or train again."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: format version {version} needs a newer simradar.")
    return tensors, description
