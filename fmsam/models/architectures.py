"""Every architecture by name. Listing them imports no torch."""

from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from fmsam.errors import FmsamError

if TYPE_CHECKING:
    from fmsam.models.network import Network

PLUGIN_GROUP = "fmsam.architectures"

_BUILT_IN = {
    "fmsam": "fmsam.models.fmsam.network:FmsAm",
    "zero-velocity": "fmsam.models.baselines.references:ZeroVelocity",
}

# These have no weights, and serve any task as they are.
REFERENCES = ("zero-velocity",)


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
