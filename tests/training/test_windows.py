from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fmsam import load_clip
from fmsam.forecasting.tasks.catalogue import task_named
from fmsam.formats.datasets.data_folder import Recording, find_recordings
from fmsam.formats.datasets.reading import Reading
from fmsam.models.network import Recipe
from fmsam.training import corpus
from fmsam.training.corpus import Take
from fmsam.training.data import load_data
from fmsam.training.schedule import learning_rate
from fmsam.training.settings import TrainSettings
from fmsam.training.windows import ClassNames, Windows
from tests.formats.synthetic import write_walk_bvh
from tests.training.tiny import walks

TASK = task_named("cmu")


def ramp(frames, fps, start=0.0, gap=None, action=None):
    """A take whose coordinates are its clock, in task frames."""
    clock = start + np.arange(frames, dtype=np.float32) * 60 / fps
    poses = np.broadcast_to(clock[:, None, None], (frames, 25, 3)).copy()
    if gap is not None:
        poses[gap, 3] = np.nan
    return poses, fps, action


def windows_of(*ramps, used=slice(None), **recipe):
    stops = np.cumsum([len(poses) for poses, *_ in ramps])
    takes = [
        Take(Recording(Path("ramp"), "s", action), "", stop - len(poses), stop, fps, False)
        for (poses, fps, action), stop in zip(ramps, stops, strict=True)
    ]
    poses, names = np.concatenate([poses for poses, *_ in ramps]), ClassNames(["a", "b"], ["s"])
    return Windows(poses, takes[used], TASK, names, Recipe(**recipe), torch.device("cpu"))


@given(st.sampled_from([24, 50, 60, 120]), st.integers(60, 200), st.integers(0, 59))
def test_windows_run_at_the_tasks_rate_and_never_cross_a_gap_or_a_clip(fps, frames, gap):
    batch = windows_of(ramp(frames, fps, gap=gap), ramp(frames, fps, 1000)).draw(200, varied=False)
    steps = torch.cat([batch.observed, batch.future], dim=1)[:, :, 3, 0].diff()
    known = torch.cat([torch.ones(200, 9), batch.known], dim=1).bool()
    torch.testing.assert_close(steps[known], torch.ones_like(steps[known]), atol=1e-3, rtol=0)
    assert batch.known[:, 0].all() and batch.future.isfinite().all()


def test_windows_are_retimed_and_reversed_as_a_whole(monkeypatch):
    monkeypatch.setattr(type(TASK), "vary", lambda self, stretches: stretches)
    torch.manual_seed(0)
    ramps = ramp(900, 120), ramp(900, 120, 1000)
    batch = windows_of(*ramps, retiming=0.2, reversed_share=0.25).draw(2000)
    steps = torch.cat([batch.observed, batch.future], dim=1)[:, :, 3, 1].diff()
    paces, known = steps[:, 0], torch.cat([batch.known[:, :1].expand(-1, 9), batch.known], dim=1)
    assert ((steps - paces[:, None]) * known).abs().max() < 1e-3
    paces = paces[batch.known[:, 0] > 0]
    assert float((paces < 0).float().mean()) == pytest.approx(0.25, abs=0.04)
    assert float((paces.abs().log().abs() < 1e-3).float().mean()) == pytest.approx(0.5, abs=0.04)
    assert float(paces.abs().log().abs().max()) == pytest.approx(0.2, abs=0.005)


def stretches(*ramps, **options):
    """Each window's clock at its origin (stretches, windows), and the batch."""
    torch.manual_seed(0)
    batch = windows_of(*ramps, stretch=32, augment=False, **options).draw(32 * 64)
    return batch.observed[:, -1, 0, 0].view(64, 32), batch


def test_a_window_in_a_stretch_can_read_no_slot_that_holds_its_future():
    clock, batch = stretches(ramp(300, 60), ramp(60, 60, 1000), ramp(400, 60, 2000))
    written = batch.known[:, -1].view(64, 1, 32) > 0
    used = batch.known[:, 0].view(64, 32, 1) > 0
    lead = clock[:, :, None] - clock[:, None]
    own, other = (used & written & kind for kind in (batch.ages.isfinite(), batch.ages < 0))
    assert torch.equal(batch.ages[own & ~other], lead[own & ~other] - 25)
    assert (own & ~other).any() and other.any() and lead[other].abs().min() > 35


def test_a_stretch_never_runs_on_into_a_take_that_is_held_out():
    clock, batch = stretches(ramp(80, 60), ramp(400, 60, 1000), used=slice(1))
    used = batch.known[:, 0] > 0
    assert used.any() and clock.flatten()[used].max() < 80 and batch.future[used].max() < 80
    assert (batch.subject[~used] == -1).all()


def test_a_prepared_corpus_is_read_once_and_again_when_a_file_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_FEWEST_CACHED_FRAMES", 0)
    monkeypatch.setattr(corpus, "user_cache_path", lambda name: tmp_path / name)
    recordings, read = find_recordings(walks(tmp_path / "clips", 2, 1)), []

    reading = Reading.of(tmp_path, lambda path: read.append(path) or load_clip(path), None)

    def prepared():
        return corpus.prepared(recordings, TASK, reading)

    first, second = prepared(), prepared()
    assert len(read) == 2 and first.takes == second.takes
    np.testing.assert_array_equal(first.poses, second.poses)
    write_walk_bvh(recordings[0].path, seconds=2)
    assert len(prepared().poses) > len(first.poses)


def test_a_clip_shorter_than_a_window_is_still_learnt_from():
    assert windows_of(ramp(20, 60)).draw(99).known.sum(1).max() == 10


def test_actions_are_drawn_by_the_square_root_of_their_size():
    torch.manual_seed(0)
    windows = windows_of(ramp(110, 60, action="a"), ramp(910, 60, action="b"))
    assert windows.draw(4000).action.float().mean() == pytest.approx(0.75, abs=0.02)


def test_the_schedule_warms_up_and_decays():
    rates = [learning_rate(Recipe(learning_rate=1), progress) for progress in (0, 0.04, 0.5, 1)]
    assert rates == pytest.approx([0.01, 0.996, 0.5, 0], abs=1e-3)
    stepped = Recipe(learning_rate=1, epochs=100, decay=(0.98, 2))
    assert learning_rate(stepped, 0.055) == pytest.approx(0.98**2)


def test_cmu_has_the_published_number_of_training_windows(cmu_benchmark):
    data = load_data(TrainSettings(str(cmu_benchmark), "cmu", holdout=0), None, pytest.fail)
    windows = Windows(
        data.poses, data.training, TASK, ClassNames([]), Recipe(augment=False), torch.device("cpu")
    )
    assert sum(len(batch.known) for batch, _ in windows.spread(10**6, 4096, whole=True)) == 34212
