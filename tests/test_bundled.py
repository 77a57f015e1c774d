"""The checkpoints that ship, and the commands that use them."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from fmsam import FmsamError, load_clip, load_model
from fmsam.cli.main import app
from fmsam.evaluation.runner import evaluate
from fmsam.forecasting.loading import bundled_checkpoints
from fmsam.formats.datasets.data_folder import find_recordings
from fmsam.formats.datasets.demo import demo_clip_path
from scripts.build_models import CHANGES
from tests.formats.synthetic import write_walk_bvh


def fmsam(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_every_recipe_is_bundled_and_listed_within_the_size_limits():
    listed = json.loads(fmsam("models", "--json").stdout)
    assert [model["name"] for model in listed["bundled"]] == sorted(CHANGES)
    assert {"fmsam", "ga-min", "glide"} <= {entry["name"] for entry in listed["architectures"]}
    assert "GA-MIN-style" in fmsam("models").stdout
    assert bundled_checkpoints()["fmsam-cmu"].stat().st_size <= 5e6
    assert sum(path.stat().st_size for path in Path(demo_clip_path()).parent.iterdir()) < 35e6


@pytest.mark.parametrize("name", CHANGES)
def test_each_beats_holding_the_pose_on_the_demo(name):
    clip, model = load_clip(demo_clip_path()), load_model(name)
    own, held = (
        np.nanmean(opened.forecast(np.arange(60, 400, 10), "frozen").errors(opened.reference))
        for opened in (
            model.open(clip),
            load_model("zero-velocity", task=model.info.task).open(clip),
        )
    )
    assert own < 0.9 * held


def test_fmsam_beats_the_best_published_figure_at_every_horizon(cmu_benchmark):
    results = evaluate(cmu_benchmark, ["fmsam-cmu"])
    assert (results.by_horizon() <= [7.15, 13.19, 27.03, 34.70, 50.19, 76.69]).all()
    assert results.mean() <= 31
    assert evaluate(cmu_benchmark, ["fmsam-cmu"], memory="online").mean() <= 30


@pytest.mark.parametrize("name", CHANGES)
def test_each_knows_its_recordings(name):
    assert len(load_model(name).info.trained_on) >= 40


def test_only_the_benchmarks_training_clips_are_marked_trained_on(cmu_benchmark):
    model = load_model("fmsam-cmu")
    for each in find_recordings(cmu_benchmark):
        assert model.open(load_clip(each.path)).is_trained_on == (each.split != "test")


def test_fmsam_general_has_under_half_of_glides_error(cmu_world):
    results = evaluate(cmu_world, ["fmsam-general", "glide"])
    assert results.mean(0) <= 0.5 * results.mean(1)


def test_predict_writes_a_forecast_file_and_replaces_nothing_else(tmp_path):
    clip, out = write_walk_bvh(tmp_path / "ma marche é.bvh"), tmp_path / "out.npz"
    for memory in ("off", "online"):
        fmsam("predict", clip, "--model", "fmsam-general", "--out", out, "--memory", memory)
    expected = load_model("fmsam-general").forecast(load_clip(clip))
    with np.load(out) as saved:
        np.testing.assert_allclose(saved["forecasts"], expected.forecasts, atol=1e-5)
        assert saved["origin_times"][0] == pytest.approx(0.3) and saved["horizon_times"][-1] == 1
        assert "LeftFoot" in saved["joint_names"]
    converted = tmp_path / "clip.npz"
    fmsam("convert", clip, converted)
    with pytest.raises(FmsamError, match="--overwrite"):
        fmsam("predict", clip, "--model", "glide", "--out", converted)
