"""Whose tokens the orchestrator accepts."""

from deputize.auth.caller import TASK_SCOPES, Caller
from deputize.auth.records import NETWORK_PREFIX
from deputize.auth.store import Store
from deputize.auth.tokens import Published, Token
from deputize.auth.trust import Issuers, OwnIssuer, RemoteIssuer, Trusted
from deputize.auth.verifier import TokenVerifier, Verifier
from deputize.settings import Settings


def network_verifier(settings: Settings, url: str, store: Store, network: str) -> Verifier:
    """Its own, its identity provider's, and those of a network in which it is an agent."""
    _, outer, provider = Issuers.of(settings, url, issues_tokens=True)
    issuers: list[Trusted] = [OwnIssuer(store)]
    if provider:
        issuers.append(RemoteIssuer(settings, provider, may_be_network=False))
    if outer:
        issuers.append(_OuterNetwork(settings, outer, network))
    return _NetworkVerifier(settings, url, network, issuers)


class _OuterNetwork(RemoteIssuer):
    def __init__(self, settings: Settings, url: str, own_network: str) -> None:
        super().__init__(settings, url, may_be_network=True)
        self._own_network = own_network

    async def published_for(self, token: Token) -> Published | None:
        published = await super().published_for(token)
        # One that took this network's name would speak for this network's clients.
        return None if published and published.network == self._own_network else published


class _NetworkVerifier(TokenVerifier):
    def __init__(self, settings: Settings, url: str, network: str, issuers: list[Trusted]) -> None:
        # A token made before the first start cannot know the URL, so it names the network instead.
        super().__init__(settings, [url, network], issuers)
        self._network = network

    async def verify(self, token: str, resource: str = "") -> Caller:
        caller = await super().verify(token, resource)
        if caller.issuer == self._network or not caller.issuer.startswith(NETWORK_PREFIX):
            return caller
        # Another network's administrator is a plain caller here, and its agents and roles
        # are not ours.
        scopes = tuple(scope for scope in TASK_SCOPES if caller.has(scope))
        return caller.model_copy(update={"scopes": scopes, "agents": None, "roles": ()})
