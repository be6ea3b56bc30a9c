"""The recipes of docs/auth.md, against stand-ins for Auth0, Entra ID, Keycloak and Cognito."""

import asyncio
import socket
from types import SimpleNamespace

import httpx
import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from deputize.auth.discovery import RESOURCE_METADATA
from deputize.auth.logins import Logins
from deputize.auth.verifier import open_verifier
from deputize.errors import ConfigError, DeputizeError, RefusedError
from deputize.hosting.refusals import resource_metadata
from deputize.orchestrator.console.provider import Provider as Console
from deputize.settings import Settings
from support.identity_providers import (
    API,
    CLIENT,
    Auth0,
    Cognito,
    Entra,
    EntraV1,
    Keycloak,
    serving,
)
from support.services import reserve_port

ENTRA = {
    "oidc_provider": "entra",
    "oidc_audience": f"api://{CLIENT}",
    "oidc_login_scopes": f"openid offline_access api://{CLIENT}/access",
    "oidc_claims": "roles",
}
RECIPES = {
    Auth0: {"oidc_provider": "auth0", "oidc_audience": API, "oidc_claims": f"{API}/roles"},
    Entra: ENTRA,
    EntraV1: ENTRA,
    Keycloak: {
        "oidc_provider": "keycloak",
        "oidc_audience": API,
        "oidc_login_scopes": "openid",
        "oidc_claims": "realm_access.roles",
    },
    Cognito: {
        "oidc_provider": "cognito",
        "oidc_login_scopes": "openid",
        "oidc_claims": "cognito:groups",
    },
}
each_provider = pytest.mark.parametrize("kind", RECIPES)


@pytest.fixture
def provider(kind):
    with serving(kind) as provider:
        yield provider


@pytest.fixture
def network(provider, tmp_path):
    """Makes a network's verifier, and publishes its metadata beside the provider's."""

    def network(**changes):
        settings = Settings(
            home=tmp_path / "network",
            oidc_issuer=provider.issuer,
            oidc_client_id=CLIENT,
            oidc_scopes={"managers": "tasks:run"},
            oidc_role_claims=RECIPES[type(provider)]["oidc_claims"],
            **RECIPES[type(provider)] | changes,
        )
        url = f"{provider.url}/network"
        metadata = resource_metadata(settings, url, "", issues_tokens=True)
        provider.documents[f"/network{RESOURCE_METADATA}"] = metadata
        return SimpleNamespace(
            url=url,
            settings=settings,
            audience=metadata["login"]["audience"],
            verify=open_verifier(settings, url).verify,
        )

    return network


async def log_in(network, home, *, visit=None):
    visits = []

    async def follow(url):
        async with httpx.AsyncClient(trust_env=False, follow_redirects=True) as browser:
            await (visit or httpx.AsyncClient.get)(browser, url)

    def invite(invitation):
        if not invitation.user_code:
            visits.append(asyncio.create_task(follow(invitation.verification_uri)))

    with reserve_port() as holder:
        port = holder.getsockname()[1]
        logins = Logins(Settings(home=home, oidc_audience=network.audience, oidc_login_port=port))
        try:
            await logins.begin(network.url, invite)
        finally:
            await asyncio.gather(*visits)
    return logins


async def sign_in_to_console(network):
    """What the page does, with the orchestrator's side of it."""
    console, verifier = (
        Console(network.settings, network.settings.oidc_issuer, network.url),
        "v" * 48,
    )
    invitation, redirect = await console.invitation(), {"redirect_uri": f"{API}/console"}
    proof = {
        "code_challenge": create_s256_code_challenge(verifier),
        "code_challenge_method": "S256",
    }
    query = invitation["query"] | redirect | proof | {"response_type": "code", "state": "s"}
    sent = httpx.get(invitation["url"], params=query, trust_env=False)
    if not sent.is_redirect:
        raise RefusedError(sent.text, status=401)
    code = httpx.URL(sent.headers["Location"]).params["code"]
    grant = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
    first = await console.exchange(grant | redirect)
    renewal = {"grant_type": "refresh_token", "refresh_token": first["refresh_token"]}
    return (await console.exchange(renewal))["access_token"]


@each_provider
async def test_a_recipe_signs_in_both_ways_and_refuses_the_id_token(provider, network, tmp_path):
    network = network()
    logins = await log_in(network, tmp_path)
    first, _ = await logins.token(network.url)
    spent = set(provider.grants)
    renewed, _ = await logins.token(network.url, refused=first)
    assert spent.isdisjoint(provider.grants)
    for token in (first, renewed, await sign_in_to_console(network)):
        caller = await network.verify(token)
        assert (caller.owner, caller.scopes) == (f"{provider.issuer}#ada", ("tasks:run",))
        assert caller.roles == ("managers",)
    with pytest.raises(RefusedError, match="an ID token cannot be used"):
        await network.verify(provider.id_token)


@each_provider
async def test_no_id_token_passes_for_its_own_audience(provider, network):
    await sign_in_to_console(network())
    for changes in ({}, {"oidc_provider": None}):
        with pytest.raises(RefusedError, match="an ID token cannot be used"):
            await network(oidc_audience=CLIENT, **changes).verify(provider.id_token)


@pytest.mark.parametrize("kind", [Auth0])
@pytest.mark.parametrize("named", ["auth0", None])
@pytest.mark.parametrize(
    "claims", [{"aud": [CLIENT, API]}, {"aud": ["another", API], "nonce": "n"}]
)
async def test_an_id_token_with_the_network_as_a_second_audience_is_refused(
    provider, network, named, claims
):
    token = provider.sign(azp=claims["aud"][0], **claims)  # OpenID Connect Core, 2.
    with pytest.raises(RefusedError, match="an ID token cannot be used"):
        await network(oidc_provider=named, oidc_audience=API).verify(token)


@pytest.mark.parametrize(
    ("kind", "why"),
    [
        (Auth0, "not to this network. The token is not a signed JWT"),
        (Keycloak, "code_challenge_method"),
        (Cognito, "not to this network. The token is for another service"),
    ],
)
async def test_without_the_setting_login_says_why_it_fails(network, tmp_path, why):
    with pytest.raises(DeputizeError, match=why):
        await log_in(network(oidc_provider=None), tmp_path)
    assert not list(tmp_path.glob("login-*"))


@pytest.mark.parametrize("kind", [EntraV1])
async def test_entras_other_issuer_takes_the_setting_and_the_same_tenant(provider, network):
    for changes, tenant in [({"oidc_provider": None}, {}), ({}, {"tenant": CLIENT})]:
        with pytest.raises(RefusedError, match="does not trust"):
            await network(**changes).verify(provider.access(CLIENT, scp="access", **tenant))
    with pytest.raises(RefusedError, match="AADSTS9010010"):
        await sign_in_to_console(network(oidc_provider=None, oidc_audience=None))
    program = await network().verify(provider.access(CLIENT, roles=["managers"]))
    assert program.scopes == ("tasks:run",)


@pytest.mark.parametrize("kind", [Entra])
async def test_a_network_cannot_collect_a_token_for_another_api(network, tmp_path):
    with pytest.raises(ConfigError, match="not to this network"):
        await log_in(network(oidc_audience=None, oidc_login_scopes="User.Read"), tmp_path)
    assert not list(tmp_path.glob("login-*"))


@pytest.mark.parametrize("kind", [Cognito])
async def test_cognitos_token_is_for_its_client_or_its_bound_resource(provider, network):
    network = network()
    bound = provider.sign(token_use="access", client_id="editor", aud=f"{network.url}/mcp")
    assert (await network.verify(bound, "/mcp")).subject == "ada"
    others = [{"client_id": "another"}, {"client_id": CLIENT, "aud": "https://other.example"}]
    for token in (bound, *(provider.sign(token_use="access", **each) for each in others)):
        with pytest.raises(RefusedError, match="for another service"):
            await network.verify(token)


@pytest.mark.parametrize("kind", [Cognito])
@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ({"error": "access_denied"}, "access_denied"),
        ({"code": "c", "iss": API}, "did not come from"),
    ],
)
async def test_the_browser_must_return_with_our_state(network, tmp_path, answer, why):
    async def visit(browser, url):
        asked = httpx.URL(url).params
        stray = await browser.get(asked["redirect_uri"], params={"code": "c", "state": "other"})
        assert stray.status_code == 404
        await browser.get(asked["redirect_uri"], params=answer | {"state": asked["state"]})

    with pytest.raises(RefusedError, match=why):
        await log_in(network(), tmp_path, visit=visit)


@pytest.mark.parametrize("kind", [Cognito])
async def test_a_port_that_is_taken_is_named(network, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        logins = Logins(Settings(home=tmp_path, oidc_audience=CLIENT, oidc_login_port=port))
        with pytest.raises(ConfigError, match=f"port {port}"):
            await logins.begin(network().url, print)
