"""Every architecture by name. Listing them imports no torch."""

from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from fmsam.errors import FmsamError

if TYPE_CHECKING:
    from fmsam.models.network import Network

PLUGIN_GROUP = "fmsam.architectures"

_BUILT_IN = {
    "fmsam": "fmsam.models.fmsam.network:FmsAm",
    "traj-gcn": "fmsam.models.baselines.traj_gcn:TrajGcn",
    "msr-gcn": "fmsam.models.baselines.msr_gcn:MsrGcn",
    "pgbig": "fmsam.models.baselines.pgbig:Pgbig",
    "ga-min": "fmsam.models.baselines.ga_min:GaMin",
    "zero-velocity": "fmsam.models.baselines.references:ZeroVelocity",
    "constant-velocity": "fmsam.models.baselines.references:ConstantVelocity",
    "glide": "fmsam.models.baselines.references:Glide",
}

# These have no weights, and serve any task as they are.
REFERENCES = ("zero-velocity", "constant-velocity", "glide")


def architecture_names() -> list[str]:
    return list(_entry_points())


def network_class(name: str) -> "type[Network]":
    known = _entry_points()
    if name not in known:
        raise FmsamError(f"unknown architecture {name!r}; choose from {', '.join(known)}")
    return known[name].load()


def _entry_points() -> dict[str, EntryPoint]:
    built_in = {name: EntryPoint(name, home, PLUGIN_GROUP) for name, home in _BUILT_IN.items()}
    plugins = entry_points(group=PLUGIN_GROUP)
    return built_in | {plugin.name: plugin for plugin in plugins if plugin.name not in built_in}
