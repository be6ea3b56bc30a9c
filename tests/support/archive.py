"""The network whose databases are kept in `tests/upgrade`."""

import subprocess
from contextlib import ExitStack, contextmanager

from support.commands import DEPUTIZE
from support.services import TESTS, Served
from support.wire import Rpc

FOLDER = TESTS / "upgrade"
SECRET_KEY = "published-with-the-fixture"
"""It opens the fixtures' signing keys, which have never signed for a real network."""


@contextmanager
def archive(home, era, database_url=None):
    """Yield its two services by name, not yet started."""
    env = {"DEPUTIZE_SECRET_KEY": SECRET_KEY, "ARCHIVIST_ERA": era}
    if database_url:
        env["DEPUTIZE_DATABASE_URL"] = database_url
    with ExitStack() as stack:
        agent = Served("archivist:archivist", home=home, env=env, cwd=FOLDER)
        stack.callback(agent.close)
        orchestrator = Served("orchestrator", home=home, env=env | {"DEPUTIZE_AGENTS": agent.url})
        stack.callback(orchestrator.close)
        yield {"archivist": agent, "orchestrator": orchestrator}


def stand_in(name):
    """What a fixture has in place of a service's address."""
    return f"http://{name}.invalid"


def start(services):
    for service in services.values():
        service.start(wait=False)
    for service in services.values():
        service.wait_ready()


def rpc_for(service):
    command = [*DEPUTIZE, "token", "--resource", service.url]
    token = subprocess.check_output(command, env=service.env, text=True).strip()
    return Rpc(service.url, token=token)
