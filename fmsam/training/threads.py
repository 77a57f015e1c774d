"""Using fewer threads while other programs hold the cores.

Torch's threads wait for each other after every operation. If one of them has no core, a step takes
ten or twenty times as long as it would on a single thread.
"""

import time

import torch

_SAMPLE_SECONDS = 0.5
_RETRY_SECONDS = 20
_FAIR_SHARE = 0.8  # of the threads' time, below which the cores count as busy


class Threads:
    def __init__(self) -> None:
        self._most = torch.get_num_threads()
        self._crowded_pace = 0.0  # seconds a step with all threads, when they were given up
        self._retry_at = 0.0
        self.start_sample()

    def start_sample(self) -> None:
        """Call it after any work that is not a step."""
        self._steps, self._began, self._used = 0, time.monotonic(), time.process_time()

    def after_step(self) -> None:
        now = time.monotonic()
        self._steps += 1
        if now - self._began < _SAMPLE_SECONDS:
            return
        pace = (now - self._began) / self._steps
        cores = (time.process_time() - self._used) / (now - self._began)
        if torch.get_num_threads() < self._most:
            if now >= self._retry_at or pace > self._crowded_pace:
                self.restore()
        elif cores < _FAIR_SHARE * self._most and now >= self._retry_at:
            self._crowded_pace, self._retry_at = pace, now + _RETRY_SECONDS
            torch.set_num_threads(max(1, min(round(cores), self._most - 1)))
        self.start_sample()

    def restore(self) -> None:
        torch.set_num_threads(self._most)
