"""What the demo figure does and when. Lengths are metres, times seconds, angles degrees."""

import numpy as np
from scipy.interpolate import PchipInterpolator

FPS = 60
TIMES = np.arange(30 * FPS + 1) / FPS

# Each walk: when its first foot lifts, its number of steps, seconds a step, and its full speed.
WALKS = ((0.35, 19, 0.55, 1.2), (15.0, 12, 0.52, 1.3), (24.3, 9, 0.58, 1.05))
# Each turn: its start, its end, and its angle to the left.
TURNS = ((2.8, 5.2, 100), (6.6, 9.8, 150), (15.9, 18.3, -110), (18.9, 20.6, 55), (25.2, 28.6, 165))
WAVE = (11.2, 14.7)
TAKE_OFF, LANDING = 22.65, 23.07
JUMP_SPEED = 1.0


def ease(start: float, end: float) -> np.ndarray:
    """0 before `start`, 1 after `end`, and no jerk of speed at either."""
    share = np.clip((TIMES - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def bump(start: float, peak: float, end: float) -> np.ndarray:
    return ease(start, peak) - ease(peak, end)


def curve(*keys: tuple[float, float]) -> np.ndarray:
    """A smooth curve through (time, value) keys that never overshoots; level outside them."""
    times, values = np.array([(-1, keys[0][1]), *keys, (TIMES[-1] + 1, keys[-1][1])]).T
    return PchipInterpolator(times, values)(TIMES)


def at(track: np.ndarray, time: float) -> np.ndarray:
    return track[min(round(time * FPS), len(track) - 1)]


def ahead(heading: np.ndarray) -> np.ndarray:
    return np.stack([np.sin(heading), 0 * heading, np.cos(heading)], axis=-1)


def leftward(heading: np.ndarray) -> np.ndarray:
    return ahead(heading + np.pi / 2)


def _walking_speed() -> np.ndarray:
    speed = np.zeros_like(TIMES)
    for start, steps, period, full in WALKS:
        end = start + steps * period
        speed += full * (ease(start - 0.3, start + 0.9) - ease(end - 1.5, end - 0.15))
    return speed * (1 - 0.12 * np.abs(TURN_RATE))


HEADING = np.radians(sum(angle * ease(start, end) for start, end, angle in TURNS))
TURN_RATE = np.gradient(HEADING, TIMES)
WALKING_SPEED = _walking_speed()
_JUMPING = ease(TAKE_OFF - 0.25, TAKE_OFF) - ease(LANDING, LANDING + 0.3)
PATH = np.cumsum((WALKING_SPEED + JUMP_SPEED * _JUMPING)[:, None] * ahead(HEADING), axis=0) / FPS
PATH -= (PATH.min(axis=0) + PATH.max(axis=0)) / 2
