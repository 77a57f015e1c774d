"""How a reader says that a file is wrong, and the limits past which it is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fmsam.errors import FmsamError

MAX_FILE_BYTES = 8 * 2**30
MAX_LINE_CHARACTERS = 1_000_000
MAX_JOINTS = 2_000
MAX_NESTING = 200
MAX_POINTS = 250_000_000  # frames times joints: an hour of 289 joints at 240 Hz
MIN_FPS, MAX_FPS = 1, 10_000


class Malformed(Exception):
    """What is wrong with the file being read. `reading` adds the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check that `path` is worth opening, and turn what goes wrong into a message naming it."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise Malformed("it is a folder, not a file" if path.is_dir() else "it is not a file")
        if size == 0:
            raise Malformed("the file is empty")
        check_size(size)
        with np.errstate(all="ignore"):  # A value that overflows becomes a gap.
            yield
    except Malformed as fault:
        place = f"{path}, line {fault.line}" if fault.line else path
        raise FmsamError(f"{place}: {fault}") from None
    except OSError as error:
        raise FmsamError(f"{path}: cannot read: {error.strerror or error}") from error
    except MemoryError:
        raise FmsamError(f"{path}: there is not enough memory to open it") from None


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Malformed(f"it holds {size / 2**30:.1f} GiB; the limit is {MAX_FILE_BYTES >> 30} GiB")


def check_counts(frames: int, joints: int, line: int | None = None) -> None:
    if joints > MAX_JOINTS:
        raise Malformed(f"it has more than the limit of {MAX_JOINTS:,} joints", line)
    if frames * joints > MAX_POINTS:
        raise Malformed(
            f"{frames:,} frames of {joints:,} joints pass the limit of {MAX_POINTS:,} points", line
        )


def check_nesting(depth: int, line: int | None = None) -> None:
    if depth > MAX_NESTING:
        raise Malformed(f"its joints nest deeper than the limit of {MAX_NESTING}", line)


def quoted(text: str) -> str:
    """A piece of a file, made short and printable for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
