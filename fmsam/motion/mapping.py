"""Which of a clip's joints stand for which of a model's."""

import json
from dataclasses import dataclass
from pathlib import Path

from fmsam.errors import FmsamError
from fmsam.storage import replacing

FORMAT_VERSION = 1
_LARGEST_FILE = 1_000_000  # bytes; a real one has about a thousand


class MappingError(FmsamError):
    """A clip cannot be put on a model's joints as it is mapped."""


@dataclass(frozen=True)
class JointMapping:
    """For each model joint, the clip joints whose mean position it is.

    A joint that is left out is mapped automatically. One with no sources is not mapped at all.
    """

    sources: dict[str, tuple[str, ...]]

    def save(self, path: Path | str) -> None:
        stored = {"format_version": FORMAT_VERSION, "joints": self.sources}
        with replacing(Path(path)) as scratch:
            scratch.write_text(json.dumps(stored, indent=2, ensure_ascii=False) + "\n", "utf-8")

    @classmethod
    def load(cls, path: Path | str) -> "JointMapping":
        stored = _read_json(Path(path))
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise FmsamError(f"{path}: saved by a newer fmsam (mapping format {version})")
        if not isinstance(stored, dict) or version != FORMAT_VERSION:
            raise FmsamError(f'{path}: not a joint mapping: it needs "format_version": 1')
        joints = stored.get("joints")
        if not isinstance(joints, dict):
            raise FmsamError(f'{path}: not a joint mapping: it has no "joints" table')
        return cls({joint: _names(path, joint, names) for joint, names in joints.items()})


def _read_json(path: Path) -> object:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise FmsamError(f"{path}: not a joint mapping: it is over 1 MB")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise FmsamError(f"{path}: cannot read: {error.strerror or error}") from error
    except (ValueError, RecursionError) as error:
        raise FmsamError(f"{path}: not a joint mapping: {error}") from error


def _names(path: Path | str, joint: str, stored: object) -> tuple[str, ...]:
    names = [stored] if isinstance(stored, str) else stored
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise FmsamError(f"{path}: {joint} must be a joint's name or a list of names")
    return tuple(names)
