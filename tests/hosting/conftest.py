import uuid

import pytest

from support.subject import Subject


@pytest.fixture(scope="session")
def agent(tmp_path_factory):
    with Subject(tmp_path_factory.mktemp("agent"), args=["--no-auth", "--grpc-port", 0]) as served:
        yield served


@pytest.fixture(scope="session")
def executor(tmp_path_factory):
    with Subject(tmp_path_factory.mktemp("executor"), "executor") as served:
        yield served


@pytest.fixture
def tag():
    return uuid.uuid4().hex[:8]
