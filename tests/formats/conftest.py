import pytest

from fmsam import load_clip
from tests.formats.synthetic import write_walk_bvh


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    return load_clip(write_walk_bvh(tmp_path_factory.mktemp("walk") / "walk.bvh", seconds=2))
