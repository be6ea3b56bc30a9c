import pytest
from typer.testing import CliRunner

from deputize.cli import app
from support.stage import open_stage
from support.tokens import Keys


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    """An orchestrator with one puppet, which is registered as `puppet` and as `twin`."""
    with open_stage(tmp_path_factory.mktemp("operators"), DEPUTIZE_GRPC_PORT=0) as opened:
        opened.keys = Keys(opened.home)
        opened.register("twin", opened.puppet.url)
        yield opened


@pytest.fixture
def command():
    """Run a command in this process as a client, and return what it prints."""

    def run(member, *args):
        return CliRunner().invoke(app, args, env=member.env, catch_exceptions=False).stdout

    return run
