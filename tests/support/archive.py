"""The network whose databases are kept in `tests/upgrade`."""

import subprocess
from contextlib import ExitStack, contextmanager

import httpx

from support.commands import DEPUTIZE
from support.services import TESTS, Served
from support.tokens import Keys, bearer
from support.triggers import standard
from support.wire import Rpc

FOLDER = TESTS / "upgrade"
SECRET_KEY = "published-with-the-fixture"
"""It opens the fixtures' signing keys, which have never signed for a real network."""
HOOK_SECRET = "whsec_" + "cHVibGlzaGVk" * 4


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


def token_for(orchestrator, **claims):
    url = orchestrator.env.get("DEPUTIZE_DATABASE_URL")
    keys = Keys(orchestrator.home, secret_key=SECRET_KEY, database_url=url)
    return keys.token(orchestrator.url, **claims)


def post(orchestrator, path, token=None, **options):
    options.setdefault("headers", bearer(token))
    response = httpx.post(orchestrator.url + path, trust_env=False, timeout=60, **options)
    return response.raise_for_status().json()


def deliver(orchestrator):
    """Send the one delivery of the webhook `signed`, and give its task's id."""
    headers = standard(HOOK_SECRET, "{}", id="only")
    return post(orchestrator, "/hooks/signed", content="{}", headers=headers)["task"]


def rpc_for(service):
    command = [*DEPUTIZE, "token", "--resource", service.url]
    token = subprocess.check_output(command, env=service.env, text=True).strip()
    return Rpc(service.url, token=token)
