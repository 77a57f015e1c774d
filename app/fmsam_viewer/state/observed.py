"""How the window learns that the state has changed."""

from collections.abc import Callable


class Observed:
    """Giving a public attribute a new value calls `notify`, so values are kept immutable.

    There are no events to subscribe to. The window then asks each widget to look at the state.
    """

    def __init__(self, notify: Callable[[], None]) -> None:
        self.notify = notify

    def __setattr__(self, name: str, value: object) -> None:
        changed = not name.startswith("_") and getattr(self, name, value) != value
        super().__setattr__(name, value)
        if changed:
            self.notify()


class Seen:
    """Remembers what a widget last drew, so that it can skip drawing the same again."""

    def __init__(self) -> None:
        self._last: dict[str, tuple] = {}

    def changed(self, part: str, *inputs: object) -> bool:
        changed = self._last.get(part) != inputs
        self._last[part] = inputs
        return changed

    def forget(self) -> None:
        self._last.clear()
