import pytest

from support.stage import open_stage


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    with open_stage(tmp_path_factory.mktemp("stage")) as opened:
        yield opened
