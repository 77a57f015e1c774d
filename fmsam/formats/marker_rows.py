"""What TRC and CSV files share: rows of x, y, z triples beside a frame number and a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

import numpy as np

from fmsam.formats.faults import Malformed, check_counts
from fmsam.formats.rates import rate_from
from fmsam.formats.raw_motion import BLOCK_FRAMES, RawMotion, join_poses
from fmsam.formats.text import Line, NumberRows

_RATES_AGREE = 0.02


@dataclass(frozen=True)
class Columns:
    """Where a table keeps what."""

    width: int
    delimiter: str | None
    joint_names: Sequence[str]
    coordinates: Sequence[int]  # three for each joint
    frame: int | None = None
    time: int | None = None
    seconds_per_tick: float = 1.0  # the time column's unit


def read_marker_rows(lines: Iterator[Line], columns: Columns, fps: float | None) -> RawMotion:
    """The time column overrules a stated rate that is far from it, and skipped rows become gaps."""
    clocks = [column for column in (columns.frame, columns.time) if column is not None]
    # Between spaces an empty cell leaves no trace, so a short row cannot be placed.
    ragged = columns.delimiter is not None
    rows = NumberRows(columns.width, columns.delimiter, [*clocks, *columns.coordinates], ragged)
    stamps = [np.empty((0, len(clocks)))]
    line_numbers: list[int] = []

    def noted() -> Iterator[Line]:
        for line in lines:
            line_numbers.append(line[0])
            yield line

    def poses() -> Iterator[np.ndarray]:
        for block in rows.blocks(noted()):
            stamps.append(block[:, : len(clocks)].copy())
            yield block[:, len(clocks) :]

    check_counts(0, len(columns.joint_names))
    raw = RawMotion(join_poses(poses(), len(columns.joint_names)), columns.joint_names, fps=fps)
    raw.repairs = rows.repairs
    ticks = np.concatenate(stamps)
    frames = None if columns.frame is None else _if_running(ticks[:, 0])
    times = None if columns.time is None else _if_running(ticks[:, -1] * columns.seconds_per_tick)
    _keep_time(raw, frames, times, line_numbers)
    return raw


def _if_running(stamps: np.ndarray) -> np.ndarray | None:
    """A clock's readings with blanks filled in, or None if it is empty or stands still."""
    known = np.flatnonzero(np.isfinite(stamps))
    if len(known) < 2 or not 0 < np.ptp(stamps[known]) < np.inf:
        return None
    first, last, rows = known[0], known[-1], np.arange(len(stamps))
    pace = (stamps[last] - stamps[first]) / (last - first)
    filled = np.interp(rows, known, stamps[known] - stamps[first])
    return filled + pace * (rows - rows.clip(first, last))


def _keep_time(
    raw: RawMotion, frames: np.ndarray | None, times: np.ndarray | None, line_numbers: list[int]
) -> None:
    clock = times if times is not None else frames
    if clock is None:
        return
    if (backward := np.diff(clock) < 0).any():
        what = "time" if times is not None else "frame number"
        raise Malformed(
            f"the {what} goes back: rows must be in order", line_numbers[backward.argmax() + 1]
        )
    # Frame numbers are exact where times are rounded.
    slots = _slots(frames if frames is not None and (np.diff(frames) > 0).all() else clock)
    if skipped := int(slots[-1]) + 1 - len(slots):
        check_counts(int(slots[-1]) + 1, len(raw.joint_names))
        spread = np.full((slots[-1] + 1, *raw.positions.shape[1:]), np.nan, np.float32)
        spread[slots], raw.positions = raw.positions, spread
        raw.repairs.append(f"{skipped:,} skipped frames were made gaps")
    if times is not None:
        _take_rate(raw, rate_from(times[-1] - times[0], int(slots[-1])))


def _slots(clock: np.ndarray) -> np.ndarray:
    """Each row's frame. A step well over the usual one has skipped some."""
    steps = np.diff(clock)
    middle = np.sort(steps)[(len(steps) - 1) // 2]
    if not steps.all():  # Times are too coarse to show a skip.
        return np.arange(len(clock))
    usual = steps[steps < 1.75 * middle].mean()
    counts = np.where(steps > 1.75 * usual, np.round(steps / usual), 1)
    return np.append(0, np.minimum(counts, 2**31).astype(np.int64).cumsum())


def _take_rate(raw: RawMotion, measured: float) -> None:
    if raw.fps and abs(raw.fps / measured - 1) < _RATES_AGREE:
        return
    if raw.fps is not None:
        raw.repairs.append(f"the header says {raw.fps:g} Hz, but the time column {measured:.5g} Hz")
    raw.fps = measured


def write_marker_rows(
    file: TextIO, clocks: Sequence[np.ndarray], poses: np.ndarray, delimiter: str
) -> None:
    """One row a pose, after its frame number or times. A gap is empty cells."""
    clock_formats = ["%d" if clock.dtype.kind == "i" else "%.6f" for clock in clocks]
    row = delimiter.join(clock_formats + ["%.6f"] * (3 * poses.shape[1])) + "\n"
    for start in range(0, len(poses), BLOCK_FRAMES):
        parts = [array[start : start + BLOCK_FRAMES] for array in (*clocks, poses)]
        block = np.hstack([part.reshape(len(part), -1) for part in parts])
        file.write((row * len(block) % tuple(block.ravel().tolist())).replace("nan", ""))


def inert(heading: str) -> str:
    """A name that a spreadsheet will not run as a formula."""
    return "'" + heading if heading.lstrip().startswith(("=", "+", "-", "@")) else heading
