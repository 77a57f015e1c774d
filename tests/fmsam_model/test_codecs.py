"""Motion in units of the body's own speed."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from fmsam.forecasting.tasks.catalogue import task_named
from fmsam.models.codecs import RelativeMotionCodec
from fmsam.models.network import Batch

CMU = task_named("cmu").layout


def calibrated(observed, power=0.6):
    codec = RelativeMotionCodec(replace(CMU, observed=observed.shape[1]), 20, power)
    codec.calibrate(Batch(observed, *[None] * 5))
    return codec


def wandering(seed, frames=10):
    steps = torch.randn(16, frames, 25, 3, generator=torch.Generator().manual_seed(seed))
    return steps.cumsum(1) / 100


@given(st.integers(0, 99), st.floats(2, 5))
def test_a_brisker_motion_looks_alike_and_is_forecast_brisker(seed, gain):
    slow = 10 * wandering(seed)  # far above the resting speed
    slow = slow - slow[:, -1:]
    codec, coefficients = calibrated(wandering(seed), power=1), torch.ones(75, 16, 20)
    for differs, alike in (
        (codec.encode(gain * slow)[..., 1:-1], codec.encode(slow)[..., 1:-1]),
        (codec.decode(coefficients, gain * slow), gain * codec.decode(coefficients, slow)),
    ):
        assert_close(differs, alike, rtol=0.01, atol=1e-4)
    assert (codec.encode(gain * slow)[..., -1] > codec.encode(slow)[..., -1]).all()


@pytest.mark.parametrize("frames", [3, 10])
@pytest.mark.parametrize("trained_on_motion", [True, False])
def test_a_still_body_is_coded_and_hardly_moves(frames, trained_on_motion):
    moving = wandering(0, frames)
    still = moving[:, -1:].expand_as(moving)
    codec, coefficients = calibrated(moving if trained_on_motion else still), torch.ones(75, 16, 20)
    assert codec.encode(still).isfinite().all() and codec.encode(moving).isfinite().all()
    creep, move = (
        (codec.decode(coefficients, each) - each[:, -1:]).abs().max() for each in (still, moving)
    )
    assert creep < move / 4
