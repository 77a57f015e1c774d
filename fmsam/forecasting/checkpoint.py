"""A trained network, with everything that it needs to predict."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fmsam.errors import FmsamError
from fmsam.forecasting.tasks.catalogue import task_from_json
from fmsam.forecasting.tasks.task import Task
from fmsam.forecasting.tensor_file import read_tensors, write_tensors
from fmsam.models.architectures import network_class
from fmsam.models.network import Network


@dataclass(frozen=True)
class Checkpoint:
    architecture: str
    network: Network
    task: Task
    action_names: tuple[str, ...] = ()
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, as JSON values


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    weights = dict(checkpoint.network.named_parameters())
    tensors = {
        name: _halved(tensor, is_weight=name in weights)
        for name, tensor in checkpoint.network.state_dict().items()
    }
    header = {
        "architecture": checkpoint.architecture,
        "settings": asdict(checkpoint.network.settings),
        "task": asdict(checkpoint.task),
        "action_names": checkpoint.action_names,
        "training": checkpoint.training,
    }
    write_tensors(path, tensors, header)


def load_checkpoint(path: Path) -> Checkpoint:
    tensors, header = read_tensors(path)
    try:
        task = task_from_json(header["task"])
        architecture = network_class(header["architecture"])
        network = architecture(task.layout, architecture.Settings(**header["settings"]))
        network.load_state_dict(tensors)
    except FmsamError as error:
        raise FmsamError(f"{path}: {error}") from error
    except (KeyError, TypeError, RuntimeError) as error:
        raise FmsamError(f"{path}: not a checkpoint that this fmsam knows ({error})") from error
    action_names = tuple(header["action_names"])
    return Checkpoint(header["architecture"], network, task, action_names, header["training"])


def _halved(tensor: Tensor, is_weight: bool) -> Tensor:
    """Float16 where it does no harm. Statistics get divided by, so they may not round to zero."""
    if tensor.dtype != torch.float32:
        return tensor
    half = tensor.half()
    close = torch.allclose(half.float(), tensor, rtol=1e-3, atol=1e-7 if is_weight else 0.0)
    return half if close else tensor
