"""Small networks, and smooth motion for them to learn."""

from dataclasses import replace

import torch

from fmsam.forecasting.tasks.catalogue import task_named
from fmsam.forecasting.tasks.scale_groups import scale_groups_of
from fmsam.models.architectures import network_class
from fmsam.models.network import Batch, Layout

SMALL = {
    "residual-sup": {"width": 32},
    "traj-gcn": {"width": 16, "blocks": 1},
    "dmgnn": {"width": 16},
    "mgcn": {"width": 16, "modules": 1, "blocks": 1},
    "msr-gcn": {"width": 8},
    "pgbig": {"channels": 4, "stages": 2},
    "simlpe": {"blocks": 2},
    "ga-min": {"width": 16, "blocks": 1},
    "pk-gcn": {"width": 16, "blocks": 1},
    "dpnet": {"width": 16, "blocks": 1},
    "danet": {"width": 16, "blocks": 1},
}

LAYOUTS = {name: task_named(name).layout for name in ("cmu", "h36m", "general")}
LAYOUTS["stick"] = Layout(6, 7, 30, (-1, 0), scale_groups_of((-1, 0)), pelvis=(0,))


def small_network(name, layout, preset="default", **changes):
    torch.manual_seed(0)
    architecture = network_class(name)
    settings = architecture.presets[preset].settings | SMALL[name] | changes
    network = architecture(layout, architecture.Settings(**settings))
    network.calibrate(swaying(layout, 64, network.frames_beyond))
    return network


def swaying(layout, size, beyond=0):
    """Windows in which each coordinate follows a slow sine about its own rest value."""
    times = torch.arange(layout.observed + layout.horizon + beyond)[:, None, None]
    rest = torch.linspace(-0.5, 0.5, 3 * layout.joints).view(-1, 3)
    phases = 7 * torch.rand(size, 1, 1, 1) + 9 * rest
    windows = rest + 0.2 * torch.sin(0.08 * times + phases)
    observed, future, later = windows.split([layout.observed, layout.horizon, beyond], dim=1)
    unlabelled = torch.full((size,), -1)
    return Batch(observed, future, torch.ones(size, layout.horizon), unlabelled, unlabelled, later)


def cut_short(batch, frames, filler):
    known, future = batch.known.clone(), batch.future.clone()
    known[0, frames:], future[0, frames:] = 0, filler
    return replace(batch, known=known, future=future)


def shaken(network):
    """Untrained networks hold the last pose whatever their layers do, which would hide faults."""
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.add_(0.02 * torch.randn_like(parameter))
    return network
