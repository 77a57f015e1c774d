"""Checks on settings, which may come from a command line, a form or a file."""

from collections.abc import Collection

from fmsam.errors import FmsamError


def require_between(what: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise FmsamError(f"{what} must be from {low:g} to {high:g}, not {value:g}")


def require_one_of(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise FmsamError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
