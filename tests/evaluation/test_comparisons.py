"""Confidence intervals, and ranked windows."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmsam.evaluation.intervals import paired_differences
from fmsam.evaluation.ranking import ranked_windows
from tests.evaluation.samples import results_of

SPAN = 40  # frames in a window

seeds = st.integers(0, 2**32 - 1)


def overlapping(random, count):
    """Errors of mean 0 in windows that share frames, as a clip's do."""
    return np.convolve(random.normal(size=count + SPAN - 1), np.ones(SPAN), "valid")


@pytest.mark.parametrize("counts", [[2000], [60, 300, 2000], [150] * 8])
def test_intervals_cover_the_truth_though_windows_overlap(counts):
    random, covered, textbook = np.random.default_rng(0), [], []
    for _ in range(200):
        noise = np.concatenate([overlapping(random, count) for count in counts])
        results = results_of([0 * noise, noise + 2], counts, "abcdefgh"[: len(counts)])
        mean = paired_differences(results, 1)[-1]
        covered.append(mean.low < 2 < mean.high)
        textbook.append(abs(mean.value - 2) < 1.96 * noise.std() / np.sqrt(len(noise)))
    assert 0.9 <= np.mean(covered) < 1
    assert np.mean(textbook) < 0.4


def test_lone_windows_of_separate_recordings_give_the_textbook_error():
    results = results_of([[0] * 4, [1, 2, 3, 6]], [1] * 4, ["walk"] * 4)
    mean = paired_differences(results, 1)[-1]
    standard_error = np.std([1, 2, 3, 6], ddof=1) / 2
    assert (mean.value, mean.high - mean.value) == pytest.approx((3, 3.182 * standard_error), 1e-3)


@given(seeds)
def test_what_both_models_share_cancels_and_swapping_them_mirrors(seed):
    random = np.random.default_rng(seed)
    shared, own = 100 * random.random(500), overlapping(random, 500)
    alone = paired_differences(results_of([0 * own, own]), 1)[-1]
    swapped = paired_differences(results_of([shared + own, shared]), 1)[-1]
    assert (swapped.low, swapped.high) == pytest.approx((-alone.high, -alone.low), abs=1e-3)


def test_one_window_gives_no_interval():
    mean = paired_differences(results_of([[1], [3]]), 1)[-1]
    assert mean.value == 2
    assert np.isnan([mean.low, mean.high]).all()


def test_ranking_by_error_and_by_lead():
    ours, theirs = np.full(300, 5.0), np.full(300, 6.0)
    ours[[30, 31, 150, 240]] = 9, 8, 7, 1
    theirs[150] = 20
    results = results_of([ours, theirs])

    def ranked(**options):
        return [(w.origin_time, w.value) for w in ranked_windows(results, **options)]

    assert ranked(count=2) == [(1, 9), (5, 7)]
    assert ranked(order="best", count=1) == [(8, 1)]
    assert ranked(order="median", count=1)[0][1] == 5
    assert ranked(order="best", over=1, count=2) == [(5, 13), (8, 5)]


@given(seeds)
def test_ranked_windows_are_in_order_and_never_overlap(seed):
    errors = np.random.default_rng(seed).random(260)
    windows = ranked_windows(results_of([errors], [200, 60], ["walk", "run"]), count=50)
    assert windows[0].value == pytest.approx(errors.max())
    for one, later in combinations(windows, 2):
        assert one.value >= later.value
        assert one.path != later.path or abs(one.origin_time - later.origin_time) > 1.3
