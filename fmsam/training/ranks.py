"""The processes of a `torchrun` launch. Without one, there is a single rank."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import distributed

from fmsam.errors import FmsamError
from fmsam.forecasting.devices import device_named
from fmsam.training.settings import process_count

Value = TypeVar("Value")


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    count: int = 1
    control: Any = None  # a process group on the CPU, so that agreeing never waits for a GPU

    def agree(self, value: Value) -> Value:
        """The first rank's value. Clocks and files differ, but all must take the same steps."""
        values = [value]
        if self.count > 1:
            distributed.broadcast_object_list(values, src=0, group=self.control)
        return values[0]

    def share(self, tensors: Iterable[torch.Tensor]) -> None:
        """Give every rank the first one's values."""
        for tensor in tensors if self.count > 1 else ():
            distributed.broadcast(tensor, src=0)


@contextmanager
def joined_ranks(device_name: str) -> Iterator[Ranks]:
    device, count = device_named(device_name), process_count()
    if count == 1:
        yield Ranks(device)
        return
    needed = ["RANK", "MASTER_ADDR", "MASTER_PORT", *["LOCAL_RANK"] * (device.type == "cuda")]
    if unset := [name for name in needed if name not in os.environ]:
        raise FmsamError(
            f"WORLD_SIZE is {count}, but {unset[0]} is not set: launch with torchrun, or unset it"
        )
    if device.type == "cuda":
        device = device_named(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Ranks(device, distributed.get_rank(), count, distributed.new_group(backend="gloo"))
    finally:
        distributed.destroy_process_group()
