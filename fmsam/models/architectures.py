"""Every architecture by name. Listing them imports no torch."""

from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

from fmsam.errors import FmsamError

if TYPE_CHECKING:
    from fmsam.models.network import Network

PLUGIN_GROUP = "fmsam.architectures"

_BUILT_IN = {
    "fmsam": "fmsam.models.fmsam.network:FmsAm",
    "residual-sup": "fmsam.models.baselines.residual_sup:ResidualSup",
    "traj-gcn": "fmsam.models.baselines.traj_gcn:TrajGcn",
    "dmgnn": "fmsam.models.baselines.dmgnn:Dmgnn",
    "mgcn": "fmsam.models.baselines.mgcn:Mgcn",
    "msr-gcn": "fmsam.models.baselines.msr_gcn:MsrGcn",
    "pgbig": "fmsam.models.baselines.pgbig:Pgbig",
    "simlpe": "fmsam.models.baselines.simlpe:Simlpe",
    "ga-min": "fmsam.models.baselines.ga_min:GaMin",
    "pk-gcn": "fmsam.models.baselines.pk_gcn:PkGcn",
    "dpnet": "fmsam.models.baselines.dpnet:Dpnet",
    "danet": "fmsam.models.baselines.danet:Danet",
    "zero-velocity": "fmsam.models.baselines.trivial:ZeroVelocity",
    "constant-velocity": "fmsam.models.baselines.trivial:ConstantVelocity",
    "glide": "fmsam.models.baselines.trivial:Glide",
}
# An architecture may have another network for one task or preset, which checkpoints then name.
_VARIANTS = {
    ("fmsam", "general"): "fmsam.models.fmsam.general.network:GeneralFmsAm",
    ("fmsam", "paper"): "fmsam.models.fmsam.paper:PaperFmsAm",
    ("fmsam", "as-published"): "fmsam.models.fmsam.version_1:AsPublishedFmsAm",
}
# For each variant, the values that a checkpoint from before a setting existed was trained with.
_IF_NOT_STORED: dict[str | None, dict[str, float]] = {
    None: {"speed_power": 0.0},
    "general": {"radius_steepness": 0.0, "sample_blend": 0.0},
}

# These have no weights, and serve any task as they are.
TRIVIAL_BASELINES = ("zero-velocity", "constant-velocity", "glide")
# These methods have no public code, so users see them called "…-style".
OUR_READINGS = ("ga-min", "pk-gcn", "dpnet", "danet")


def architecture_names() -> list[str]:
    """The built-in architectures, then those that installed packages add."""
    plugins = sorted(entry_points(group=PLUGIN_GROUP).names - _BUILT_IN.keys())
    return [*_BUILT_IN, *plugins]


def variant_for(name: str, task: str, preset: str) -> str | None:
    wanted = task if preset == "default" else preset
    return wanted if (name, wanted) in _VARIANTS else None


def upgraded(header: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint's header, with the variant and settings that its network has today."""
    if header["architecture"] != "fmsam":
        return header
    settings = dict(header["settings"])
    variant = "as-published" if settings.pop("as_published", False) else header.get("variant")
    return header | {"variant": variant, "settings": _IF_NOT_STORED.get(variant, {}) | settings}


def network_class(name: str, variant: str | None = None) -> "type[Network]":
    if variant is not None:
        return EntryPoint(name, _VARIANTS[name, variant], PLUGIN_GROUP).load()
    if name in _BUILT_IN:
        return EntryPoint(name, _BUILT_IN[name], PLUGIN_GROUP).load()
    if name not in (known := architecture_names()):
        raise FmsamError(f"unknown architecture {name!r}; choose from {', '.join(known)}")

    from fmsam.models.baselines.plugins import load_plugin

    return load_plugin(entry_points(group=PLUGIN_GROUP)[name])
