"""Where training runs: one process on the best device, or one of several under `torchrun`."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Self

import joblib
import torch
import torch.distributed as distributed
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from simradar.errors import InputError

MOST_LOADERS, FEWEST_STEPS_TO_FORK = 6, 100


@dataclass(frozen=True)
class _Steps(Dataset):
    batch: Callable[[int], list[Tensor]]
    steps: int

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> list[Tensor]:
        return self.batch(step)


@dataclass(frozen=True)
class Machine:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @classmethod
    def find(cls, wanted: str = "auto") -> Self:
        if wanted == "cuda" and not torch.cuda.is_available():
            raise InputError("this PyTorch sees no CUDA device. Leave --device out to use the CPU.")
        device = torch.device("cpu")
        if wanted != "cpu" and torch.cuda.is_available():
            device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
            torch.cuda.set_device(device)
        if not distributed.is_available() or not distributed.is_torchelastic_launched():
            return cls(device)
        if not distributed.is_initialized():
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
            atexit.register(distributed.destroy_process_group)
        return cls(device, distributed.get_rank(), distributed.get_world_size())

    @property
    def leads(self) -> bool:
        """Only the leading process validates and writes."""
        return self.rank == 0

    def from_leader[Value](self, value: Value) -> Value:
        values = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def fed(self, batch: Callable[[int], list[Tensor]], steps: int) -> Iterator[list[Tensor]]:
        """Each step's batch, on the device. A GPU would wait for them, so other processes make them ahead."""
        on_gpu = self.device.type == "cuda"
        forks = on_gpu and sys.platform == "linux" and steps >= FEWEST_STEPS_TO_FORK
        workers = min(MOST_LOADERS, joblib.cpu_count() // self.processes - 1) if forks else 0
        loader = DataLoader(
            _Steps(batch, steps),
            batch_size=None,
            num_workers=max(0, workers),
            pin_memory=on_gpu,
            multiprocessing_context="fork" if workers > 0 else None,
            generator=torch.Generator(),
        )
        for tensors in loader:
            yield [tensor.to(self.device, non_blocking=True) for tensor in tensors]

    def sixteen_bits(self, heavy: bool) -> bool:
        """Whether bfloat16 is native here. It has float32's range, so the loss needs no scaling."""
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return heavy and torch.cpu._is_avx512_bf16_supported()

    def mixed_precision(self, heavy: bool) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.sixteen_bits(heavy))
