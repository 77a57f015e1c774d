import numpy as np
import pytest
import torch

from fmsam import load_clip, load_model
from fmsam.forecasting.loading import bundled_checkpoints
from fmsam.training import trainer
from fmsam.training.run_folder import RunFolder
from fmsam.training.runs import resume, train
from tests.training.tiny import tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("task", ["general", "cmu"])
def test_a_captured_run_resumes_learns_and_agrees_with_the_cpu(data, tmp_path, monkeypatch, task):
    monkeypatch.setattr(trainer, "REPORT_SECONDS", 0)
    run = RunFolder(tmp_path / "run")
    settings = tiny(data, "epochs=8", task=task, device="cuda")
    train(settings, run.path, lambda status: status.progress > 0.1 and run.request_stop())
    records = resume(run.path).metrics()
    before, stopped, after = (r["validation_mm"] for r in records if "validation_mm" in r)
    assert after < stopped < before

    clip = load_clip(data / "walk 0.bvh")
    gpu, cpu = (load_model(run.path, device) for device in ("cuda", "cpu"))
    for memory in ("online", "frozen", "off"):
        one, other = (m.open(clip).forecast(memory=memory, inspect=True) for m in (gpu, cpu))
        np.testing.assert_allclose(one.forecasts, other.forecasts, atol=1e-4)
        np.testing.assert_allclose(one.internals.reads, other.internals.reads, atol=1e-3)
    assert np.isfinite(gpu.open(clip).remembered(0, 40)).all()
    stream = gpu.stream(clip.fps, clip.joint_names, clip.parents)
    assert [stream.push(pose) for pose in clip.positions][-1] is not None


@pytest.mark.parametrize("name", bundled_checkpoints())
def test_a_replayed_forecast_agrees_with_the_cpu(data, name):
    clip = load_clip(data / "walk 0.bvh")
    gpu, cpu = (load_model(name, device).open(clip) for device in ("cuda", "cpu"))
    for origins in (np.arange(3), np.arange(5, 60), np.arange(7, 9)):
        one, other = (opened.forecast(origins, "frozen").forecasts for opened in (gpu, cpu))
        np.testing.assert_allclose(one, other, atol=1e-4)
