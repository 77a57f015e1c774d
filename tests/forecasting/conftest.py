import pytest

from fmsam import load_clip, load_model
from fmsam.training.runs import train
from tests.formats.synthetic import write_walk_bvh
from tests.training.tiny import tiny, walks


@pytest.fixture(scope="package", params=["general", "cmu"])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    return train(tiny(walks(folder / "clips"), task=request.param), folder / "run")


@pytest.fixture(scope="package")
def model(run):
    return load_model(run.path, "cpu")


@pytest.fixture(scope="package", params=[60, 24])
def clip(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "walk.bvh"
    return load_clip(write_walk_bvh(path, seconds=6, seed=9, fps=request.param))
