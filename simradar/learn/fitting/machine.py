"""Where training runs: one process on the best device, or one of several under `torchrun`."""

import atexit
import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import torch
import torch.distributed as distributed

from simradar.errors import InputError

Value = TypeVar("Value")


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

    def from_leader(self, value: Value) -> Value:
        values = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def sixteen_bits(self, heavy: bool) -> bool:
        """Whether bfloat16 is native here. It has float32's range, so the loss needs no scaling."""
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return heavy and torch.cpu._is_avx512_bf16_supported()

    def mixed_precision(self, heavy: bool) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.sixteen_bits(heavy))
