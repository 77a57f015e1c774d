"""What every benchmark shares."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str  # A unit that ends in "/s" is a rate, where more is better.
    peer: str = ""
    peer_value: float | None = None


def median_ms(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time of `work`, after one call to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def data_root() -> Path:
    return Path(os.environ.get("FMSAM_DATA", "data"))


def data_folder(name: str) -> Path | None:
    """The folder `cmu-benchmark`, `cmu-world` or `formats` under $FMSAM_DATA, if it is there."""
    folder = data_root() / name
    return folder if folder.is_dir() else None
