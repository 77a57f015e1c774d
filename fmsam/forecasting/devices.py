"""Choosing where tensors live."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import torch

from fmsam.errors import FmsamError


def device_named(name: str) -> torch.device:
    """`auto` is CUDA when present, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdecimal():
        raise FmsamError(f"unknown device {name!r}; choose auto, cpu, cuda or cuda:N")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        found = torch.cuda.device_count()
        raise FmsamError(f"device {name} is not available: torch sees {found} CUDA devices")
    return torch.device(kind, int(number)) if number else torch.device(kind)


def device_title(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"CPU, {torch.get_num_threads()} threads"


def own_stream(device: torch.device) -> Callable[[], AbstractContextManager[object]]:
    """A context for a new CUDA stream: graphs need one, and runs on several share a GPU well."""
    if device.type != "cuda":
        return nullcontext
    return partial(torch.cuda.stream, torch.cuda.Stream(device))
