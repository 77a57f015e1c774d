"""What the viewer remembers between starts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from PySide6.QtCore import QSettings

_MOST_RECENT = 12


class Preferences:
    """Lists are changed an item at a time, so that two open windows keep each other's."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or user_config_path("fmsam") / "viewer.ini"
        self._settings = QSettings(str(path), QSettings.Format.IniFormat)

    def text(self, name: str) -> str:
        return str(self._settings.value(name, ""))

    def store(self, name: str, value: str | list[str]) -> None:
        self._settings.setValue(name, value)

    @property
    def recent(self) -> list[str]:
        return self._list("recent")

    @property
    def runs(self) -> list[str]:
        return self._list("runs")

    def note_recent(self, path: Path) -> None:
        self.store("recent", list(dict.fromkeys([str(path), *self.recent]))[:_MOST_RECENT])

    def change_runs(self, before: Sequence[str], now: Sequence[str]) -> None:
        kept = [path for path in self.runs if path not in before]
        self.store("runs", list(dict.fromkeys([*kept, *now])))

    def flush(self) -> None:
        self._settings.sync()

    def _list(self, name: str) -> list[str]:
        stored: Any = self._settings.value(name, [], list)
        return [each for each in stored if isinstance(each, str) and each]
