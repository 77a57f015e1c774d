"""Footprints along the route, and each foot's roll and swing from one to the next."""

from dataclasses import dataclass

import numpy as np

from scripts.demo_clip.route import (
    HEADING,
    LANDING,
    PATH,
    TAKE_OFF,
    TIMES,
    WALKS,
    ahead,
    at,
    bump,
    ease,
    leftward,
)

UP = np.array([0.0, 1.0, 0.0])
_GRAVITY = 9.81
_BALL_HEIGHT = 0.025
_FOOT_SLOPE = np.radians(22)  # from the ankle down to the ball, on a flat foot
_HEEL_BEHIND = 0.05
_HALF_STANCE = 0.085
_TOE_OUT = np.radians(7)
_SWING_SHARE = 0.78  # of a step; for the rest, both feet are down
_FULL_STRIDE = 1.3

# Height gained in the air, over that at take-off.
FLIGHT = np.maximum(_GRAVITY / 2 * (TIMES - TAKE_OFF) * (LANDING - TIMES), 0)


@dataclass(frozen=True)
class Foot:
    ankle: np.ndarray
    ball: np.ndarray
    tip: np.ndarray
    heading: np.ndarray
    swinging: np.ndarray  # 1 while a step carries it, else 0


class _Gait:
    """One foot's curves. Each step adds a change that is level outside that step."""

    def __init__(self, side: int) -> None:
        self.side = side
        self.place, self.heading = (
            np.repeat(part[None], len(TIMES), axis=0) for part in self._footprint(0)
        )
        self.lift, self.heel_up, self.toes_up, self.swinging = np.zeros((4, len(TIMES)))

    def step(self, lifts: float, lands: float, stands_at: float) -> None:
        stride = self._move(lifts - 0.03, lands - 0.01, stands_at) / _FULL_STRIDE
        swing = lands - lifts
        vigour = 0.25 + 0.75 * min(stride, 1)
        self.lift += 0.055 * bump(lifts - 0.045, lifts + 0.3 * swing, lands)
        self.heel_up += np.radians(75) * vigour * bump(lifts - 0.24, lifts + 0.07, lands - 0.07)
        self.toes_up += np.radians(20) * stride * bump(lands - 0.2, lands - 0.01, lands + 0.14)
        self.swinging += (lifts < TIMES) & (lands > TIMES)

    def jump(self) -> None:
        self._move(TAKE_OFF, LANDING, LANDING + 1)
        middle = (TAKE_OFF + LANDING) / 2
        self.lift += FLIGHT + 0.07 * bump(TAKE_OFF, middle, LANDING)
        self.heel_up += np.radians(45) * bump(TAKE_OFF - 0.13, TAKE_OFF + 0.03, LANDING + 0.14)

    def _footprint(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        heading = at(HEADING, time)
        beside = self.side * _HALF_STANCE * leftward(heading) - 0.02 * ahead(heading)
        return at(PATH, time) + beside, heading + self.side * _TOE_OUT

    def _move(self, lifts: float, lands: float, stands_at: float) -> float:
        """Carry the foot to where the body is at `stands_at`, and return the distance."""
        place, heading = self._footprint(stands_at)
        travel, progress = place - self.place[-1], ease(lifts, lands)
        self.place += progress[:, None] * travel
        self.heading += progress * (heading - self.heading[-1])
        return float(np.linalg.norm(travel))


def animate_foot(side: int, foot_length: float, toe_length: float) -> Foot:
    """`side` is 1 for the left foot and -1 for the right."""
    gait = _Gait(side)
    for start, steps, period, _ in WALKS:
        if start == WALKS[-1][0]:  # Moves are added in time order; the jump precedes the last walk.
            gait.jump()
        for step in range(side < 0, steps, 2):
            lifts = start + step * period
            lands = lifts + _SWING_SHARE * period
            is_closing = step >= steps - 2
            gait.step(lifts, lands, lands + (period if is_closing else 0.55 * period))
    return _roll(gait, foot_length, toe_length)


def _roll(gait: _Gait, foot_length: float, toe_length: float) -> Foot:
    """The foot pivots on its ball as the heel rises, and on its heel as it lands."""
    forward = ahead(gait.heading)

    def sloping(down: np.ndarray) -> np.ndarray:
        return np.cos(down)[:, None] * forward - np.sin(down)[:, None] * UP

    level = np.zeros_like(TIMES)
    ankle_height = _BALL_HEIGHT + foot_length * np.sin(_FOOT_SLOPE)
    on_ball = foot_length * (sloping(level + _FOOT_SLOPE) - sloping(_FOOT_SLOPE + gait.heel_up))
    rise = np.arctan2(ankle_height, _HEEL_BEHIND)
    on_heel = np.hypot(ankle_height, _HEEL_BEHIND) * (
        sloping(-rise - gait.toes_up) - sloping(level - rise)
    )
    ankle = gait.place + (ankle_height + gait.lift)[:, None] * UP + on_ball + on_heel
    pitch = gait.heel_up - gait.toes_up
    ball = ankle + foot_length * sloping(_FOOT_SLOPE + pitch)
    # The toes stay flat on the floor, and follow the foot as it clears it.
    clearance = np.maximum(ball[:, 1] - _BALL_HEIGHT, 0)
    toe_pitch = np.minimum(pitch, np.maximum(pitch, 0) * 0.6 * np.tanh(clearance / toe_length))
    return Foot(ankle, ball, ball + toe_length * sloping(toe_pitch), gait.heading, gait.swinging)
