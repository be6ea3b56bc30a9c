from contextlib import aclosing

import pytest

from deputize.remote.outbound import Outbound
from deputize.settings import Settings
from support.mock_agent import mock_agent


@pytest.fixture
async def outbound():
    async with aclosing(Outbound(Settings(max_body_bytes=2**20))) as made:
        yield made


@pytest.fixture
async def agent():
    async with mock_agent() as made:
        yield made


@pytest.fixture
async def other():
    async with mock_agent() as made:
        yield made
