import pytest

from tests.training.tiny import walks


@pytest.fixture(scope="package")
def data(tmp_path_factory):
    return walks(tmp_path_factory.mktemp("mes données"))
