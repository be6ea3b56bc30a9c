"""Tokens and logins from a real identity provider, npm's oidc-provider."""

import asyncio
import html
import json
import re
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth, ClientCredentialsAuth, RegisteredClient, ServerSettings

from deputize.auth.logins import Logins
from deputize.errors import ConfigError, RefusedError
from deputize.settings import Settings
from support.commands import Home
from support.peers import SCRIPTS, node_command, npm_packages, serving
from support.services import Served, reserve_port
from support.tokens import Keys, bearer, claims_of
from support.wire import Rpc, RpcError, artifact, state

PLAN = {"data": {"plan": {"steps": [{"id": "who", "agent": "probe", "input": "who"}]}}}
MAPPING = {"tasks:run": "tasks:run", "Agent users": "tasks:read"}


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """A provider, a network that trusts it, and an agent that trusts nothing else."""
    home = tmp_path_factory.mktemp("home")
    with ExitStack() as stack:
        packages = npm_packages("oidc-provider", ["oidc-provider@9.16.1"])
        command = node_command(SCRIPTS / "identity_provider.mjs", packages)
        issuer = stack.enter_context(serving(command, ready="/jwks"))
        settings = {
            "DEPUTIZE_OIDC_ISSUER": issuer,
            "DEPUTIZE_OIDC_CLIENT_ID": "command-line",
            "DEPUTIZE_OIDC_CLAIMS": "scope,groups",
            "DEPUTIZE_OIDC_SCOPES": json.dumps(MAPPING),
        }
        network = Served("orchestrator", home=home, env=settings)
        inner = Served(
            "support.probe:probe", home=home, env=settings | {"DEPUTIZE_ISSUER": network.url}
        )
        alone = Served("support.probe:probe", home=home / "alone", env={"DEPUTIZE_ISSUER": issuer})
        for served in (network, inner, alone):
            stack.callback(served.close)
            served.start(wait=False)
        for served in (network, inner, alone):
            served.wait_ready()
        http, keys = stack.enter_context(httpx.Client(trust_env=False, timeout=60)), Keys(home)
        body, admin = (
            {"url": inner.url, "auth": {"type": "network"}},
            bearer(keys.admin.token(None)),
        )
        http.post(f"{network.url}/api/agents", json=body, headers=admin).raise_for_status()

        def token(resource):
            form = {"grant_type": "client_credentials", "scope": "tasks:run", "resource": resource}
            reply = http.post(f"{issuer}/token", data=form, auth=("batch", "secret"))
            return reply.json()["access_token"]

        yield SimpleNamespace(
            issuer=issuer,
            url=network.url,
            inner=inner,
            alone=alone,
            http=http,
            keys=keys,
            token=token,
        )


def browse(url, person, *, approve=True):
    """Do what a person does in a browser: submit each page's form, until one has none."""
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as browser:
        page = browser.get(url)
        while form := re.search(r'<form [^>]*action="([^"]+)"', page.text):
            hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text)
            fields = dict(hidden) | {"login": person, "password": "any"}
            if "confirm" in fields and not approve:
                browser.post(form[1], data=fields | {"abort": "yes"})
                return
            page = browser.post(page.url.join(html.unescape(form[1])), data=fields)
            page.raise_for_status()


async def log_in(company, home, person, **options):
    logins = Logins(Settings(home=home))
    await logins.begin(
        company.url, lambda invited: browse(invited.verification_uri_complete, person, **options)
    )
    return logins


async def test_the_providers_token_runs_a_task(company):
    rpc = Rpc(company.url, token=company.token(company.url))
    task = await rpc.send(PLAN)
    assert state(task) == "completed"
    caller = artifact(task)[0]["data"]["caller"]
    assert (caller["subject"], caller["scopes"]) == (f"{company.issuer}#batch", ["tasks:run"])

    namesake = Rpc(company.url, token=company.keys.token(company.url, sub="batch"))
    with pytest.raises(RpcError, match="-32001"):
        await namesake.get(task["id"])


def test_its_tokens_open_only_what_they_name_and_never_an_inner_agent(company):
    def status(url, token):
        return company.http.get(f"{url}/api/agents", headers=bearer(token)).status_code

    assert status(company.url, company.token(company.url)) == 200
    assert status(company.url, company.token("https://elsewhere.example")) == 401
    assert status(company.inner.url, company.token(company.inner.url)) == 401
    assert status(company.url, company.keys.token(company.url, iss=company.issuer)) == 401


async def test_an_agent_can_trust_the_provider_alone(company):
    url = company.alone.url
    caller = artifact(await Rpc(url, token=company.token(url)).send("who"))[0]["data"]["caller"]
    assert (caller["issuer"], caller["subject"]) == (company.issuer, "batch")
    from_home = bearer(Keys(company.alone.home).token(url))
    assert company.http.get(f"{url}/tasks", headers=from_home).status_code == 401


def test_cards_name_the_provider_where_it_is_trusted(company):
    def schemes(url):
        return company.http.get(f"{url}/.well-known/agent-card.json").json()["securitySchemes"]

    assert schemes(company.url).keys() == {"oauth2", "oidc"}
    assert schemes(company.inner.url).keys() == {"oauth2"}
    assert schemes(company.alone.url).keys() == {"oidc"}
    discovery = schemes(company.url)["oidc"]["openIdConnectSecurityScheme"]["openIdConnectUrl"]
    assert company.http.get(discovery).json()["issuer"] == company.issuer


async def test_a_login_signs_commands_in_and_refreshes_by_itself(company, tmp_path):
    with Home(tmp_path, DEPUTIZE_URL=company.url) as home:
        login = home.start("login")
        browse(login.expect(r"Open (\S+)\n")[1], "admin")
        assert login.finish().status == 0
        logins = Logins(Settings(home=tmp_path))
        first, _ = await logins.token(company.url)
        assert claims_of(first)["sub"] == "admin"
        assert first.encode() not in b"".join(path.read_bytes() for path in tmp_path.glob("login*"))

        # This provider ends a login whose refresh token is used twice.
        renewed = await asyncio.gather(
            *(logins.token(company.url, refused=first) for _ in range(3))
        )
        [second] = {token for token, _ in renewed}
        assert second != first
        assert home.run("tasks", "list").status == 0
        # The provider's "admin" is not this network's.
        assert "scope admin" in home.run("clients", "list").stderr

        [saved] = [path for path in tmp_path.glob("login-*") if not path.suffix]
        copy = saved.read_bytes()
        assert "Signed out" in home.run("login", "--forget").stdout
        assert await logins.token(company.url) is None
        saved.write_bytes(copy)
        with pytest.raises(RefusedError, match="has ended"):
            await logins.token(company.url, refused=second)


async def test_a_login_that_is_denied_or_misdirected_stores_nothing(company, tmp_path):
    with pytest.raises(RefusedError, match="access_denied"):
        await log_in(company, tmp_path, "admin", approve=False)
    with pytest.raises(ConfigError, match="no identity provider"):
        await Logins(Settings(home=tmp_path)).begin(company.inner.url, print)
    with pytest.raises(ConfigError, match="--audience"):
        await Logins(Settings(home=tmp_path, oidc_audience="api://other")).begin(company.url, print)
    assert not list(tmp_path.glob("login-*"))


async def test_a_login_in_this_machines_browser_is_refreshed_too(company, tmp_path):
    with reserve_port() as holder:
        env = {"DEPUTIZE_OIDC_CLIENT_ID": "desktop"}
        env["DEPUTIZE_OIDC_LOGIN_PORT"] = str(holder.getsockname()[1])
        with Home(tmp_path, DEPUTIZE_URL=company.url, **env) as home:
            login = home.start("login", "--browser")
            browse(login.expect(r"Open (\S+)\n")[1], "ada")
            assert "Signed in" in login.finish().stdout
    logins = Logins(Settings(home=tmp_path))
    first, _ = await logins.token(company.url)
    second, _ = await logins.token(company.url, refused=first)
    assert (claims_of(second)["sub"], second != first) == ("ada", True)


def test_mcp_is_a_resource_of_its_own(company):
    url, http = f"{company.url}/mcp", company.http
    named = dict(re.findall(r'(\w+)="([^"]*)"', http.post(url).headers["WWW-Authenticate"]))
    assert named == {
        "resource_metadata": f"{company.url}/.well-known/oauth-protected-resource/mcp",
        "scope": "openid tasks:run tasks:read",
    }
    metadata = http.get(named["resource_metadata"]).json()
    assert metadata["resource"] == url
    assert metadata["authorization_servers"] == [company.issuer, company.url]
    for token in (company.token(url), company.keys.token(url)):
        assert http.get(url, headers=bearer(token)).status_code == 405
        assert http.get(f"{company.url}/api/agents", headers=bearer(token)).status_code == 401
    lacking = http.post(url, headers=bearer(company.keys.token(url, scope="")))
    assert re.search(
        r'"insufficient_scope".*scope=".*tasks:run', lacking.headers["WWW-Authenticate"]
    )


async def test_the_mcp_sdk_signs_in_a_person_and_a_program(company):
    url, visits = f"{company.url}/mcp", []

    async def visit(address):
        visits.append(asyncio.create_task(asyncio.to_thread(browse, address, "ada")))

    client_id, secret = company.keys.add_client("limited", agents=["probe"])
    program = {"issuer": company.url, "client_id": client_id, "client_secret": secret}
    with reserve_port() as holder:
        editor = ServerSettings(
            client=RegisteredClient(issuer=company.issuer, client_id="desktop"),
            redirect_uri=f"http://127.0.0.1:{holder.getsockname()[1]}/callback",
            allow_fixed_redirect_uri=True,
        )
        for auth in (
            BrowserAuth("Editor", server_settings={url: editor}, open_url=visit),
            ClientCredentialsAuth(url, scopes=["openid", "tasks:run", "tasks:read"], **program),
        ):
            async with Client(url, auth=auth) as client:
                listed = await client.call_tool("list_agents")
                assert [each["name"] for each in listed.structured_content["agents"]] == ["probe"]
    assert len(await asyncio.gather(*visits)) == 1
