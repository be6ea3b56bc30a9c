import pytest

from support import peers
from support.services import Served, reserve_port


@pytest.fixture(scope="session")
def js():
    with peers.serving(peers.a2a_js("js_server.mjs")) as url:
        yield url


@pytest.fixture(scope="session")
def sdk03():
    with peers.serving(peers.a2a_sdk_03("sdk03_server.py")) as url:
        yield url


@pytest.fixture(scope="session")
def fasta2a():
    with peers.serving(peers.fasta2a("fasta2a_server.py")) as url:
        yield url


@pytest.fixture(scope="session")
def ours(tmp_path_factory):
    home = tmp_path_factory.mktemp("ours")
    with reserve_port() as holder:
        env = {"DEPUTIZE_GRPC_PORT": holder.getsockname()[1]}
        with Served("deputize_agent:echo", home=home, env=env, cwd=peers.SCRIPTS) as served:
            yield served
