"""Architectures that other packages add through an entry point."""

from collections.abc import Callable
from importlib.metadata import EntryPoint
from inspect import signature
from typing import Any

from torch import Tensor, nn

from fmsam.errors import FmsamError
from fmsam.models.network import Layout, Network, Preset, Recipe


def load_plugin(plugin: EntryPoint) -> type[Network]:
    """The entry point names a `Network`, or anything that builds a plain torch module."""
    try:
        target = plugin.load()
    except Exception as error:  # Someone else's import can fail in any way.
        raise FmsamError(
            f"the plug-in {plugin.name} ({plugin.value}) cannot be loaded: {error}"
        ) from error
    if not (isinstance(target, type) and issubclass(target, Network)):
        return _as_network(plugin.name, target)
    target.title = getattr(target, "title", plugin.name)
    return target


def _as_network(name: str, build: Callable[..., nn.Module]) -> type[Network]:
    class PlainModule(Network):
        title = getattr(build, "title", name)
        # The module was not written for CUDA graphs, nor for bfloat16, which rounds positions.
        capturable = False
        presets = {"default": Preset(Recipe(mixed_precision=False))}  # noqa: RUF012

        def __init__(self, layout: Layout, settings: Any) -> None:
            super().__init__(layout, settings)
            self.module = _built(name, build, layout)

        def forward(self, observed: Tensor) -> Tensor:
            future = self.module(observed)
            expected = (len(observed), self.layout.horizon, self.layout.joints, 3)
            if (found := tuple(getattr(future, "shape", ()))) != expected:
                raise FmsamError(
                    f"the plug-in {name} returned the shape {found}, "
                    f"not (batch, horizon, joints, 3) = {expected}"
                )
            return future

    return PlainModule


def _built(name: str, build: Callable[..., nn.Module], layout: Layout) -> nn.Module:
    try:
        module = build(layout=layout) if "layout" in signature(build).parameters else build()
    except TypeError as error:
        raise FmsamError(
            f"the plug-in {name} must take no arguments, or one named `layout`: {error}"
        ) from error
    if not isinstance(module, nn.Module):
        raise FmsamError(f"the plug-in {name} does not build a torch module")
    return module
