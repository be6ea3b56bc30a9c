from contextlib import ExitStack

import pytest

from support.identity_providers import Provider, serving
from support.triggers import Network


@pytest.fixture(scope="session")
def network(tmp_path_factory):
    with ExitStack() as stack:
        provider = stack.enter_context(serving(Provider))
        folder, shared = tmp_path_factory.mktemp("triggers"), {"DEPUTIZE_SECRET_KEY": "first key"}
        network = Network(folder, stack, shared=shared, DEPUTIZE_OIDC_ISSUER=provider.issuer)
        network.provider = provider
        yield network
