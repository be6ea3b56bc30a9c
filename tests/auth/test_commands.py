"""`clients`, `token`, `keys` and `audit`, on a home's files and on a network's API."""

import importlib
import json

import httpx
import pytest
from typer.testing import CliRunner

from deputize.errors import DeputizeError
from support.commands import Home
from support.services import Served
from support.tokens import Keys, bearer, claims_of
from support.wire import Rpc

PREFIX = "/network"


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """An orchestrator whose public URL has a path, and that is also reached without it."""
    served = Served("orchestrator", home=tmp_path_factory.mktemp("home"))
    served.args += ["--public-url", served.url + PREFIX]
    with served:
        yield served


@pytest.fixture(params=["on the files", "over the API"])
def deputize(request, network, monkeypatch):
    monkeypatch.setenv("DEPUTIZE_HOME", str(network.home))
    if request.param == "over the API":
        monkeypatch.setenv("DEPUTIZE_URL", network.url)

    def run(command, *args):
        app = importlib.import_module(f"deputize.cli.{command}").app
        result = CliRunner().invoke(app, args, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in args else result.stdout

    return run


def grant(network, client):
    form, auth = (
        {"grant_type": "client_credentials"},
        (client["client_id"], client["client_secret"]),
    )
    return httpx.post(f"{network.url}/oauth/token", data=form, auth=auth, trust_env=False)


def status(network, token):
    return httpx.get(f"{network.url}/api/keys", headers=bearer(token), trust_env=False).status_code


def test_a_client_is_added_listed_and_removed(network, deputize):
    name = "nächtlich #1?"
    client = deputize("clients", "add", name, "--scope", "admin,tasks:read", "--json")
    assert client["scopes"] == ["tasks:read", "admin"]
    token = grant(network, client).json()["access_token"]
    assert status(network, token) == 200
    with pytest.raises(DeputizeError, match="already a client"):
        deputize("clients", "add", name)

    listed = deputize("clients", "list") + json.dumps(deputize("clients", "list", "--json"))
    assert name in listed
    assert client["client_secret"] not in listed
    assert "secret" not in listed.replace("old_secret_until", "")

    deputize("clients", "remove", name)
    assert (status(network, token), grant(network, client).status_code) == (401, 401)
    with pytest.raises(DeputizeError, match="no client"):
        deputize("clients", "remove", name)
    entries = deputize("audit", "--event", "client", "--since", "1h", "--limit", "2", "--json")
    assert [(each["event"], each["subject"], each["client"]) for each in entries["entries"]] == [
        ("client.added", "admin", name),
        ("client.removed", "admin", name),
    ]
    assert "client.removed" in deputize("audit")


def test_keys_rotate_and_are_revoked(network, deputize):
    token = deputize("token").strip()
    assert claims_of(token)["aud"] == network.url + PREFIX
    before = {key["state"]: key["kid"] for key in deputize("keys", "list", "--json")["keys"]}
    after = {key["state"]: key["kid"] for key in deputize("keys", "rotate", "--json")["keys"]}
    assert (after["retired"], after["current"]) == (before["current"], before["next"])
    assert status(network, token) == 200
    assert "retired" not in deputize("keys", "rotate", "--revoke")
    assert (status(network, token), status(network, deputize("token").strip())) == (401, 200)


@pytest.mark.parametrize(
    ("args", "problem"),
    [
        (["clients", "add", "ci", "--scope", "task:run"], "did you mean 'tasks:run'"),
        (["clients", "add", "ci", "--scope", ""], "scopes: Tuple should have at least 1"),
        (["clients", "add", "\x1b[2J"], "printable"),
        (["clients", "add", "ci", "--serves", "worker"], "serves: expected an address"),
        (["token", "--resource", "localhost:8001"], "starts with http"),
        (["audit", "--since", "yesterday"], "not an age"),
        (["login", "127.0.0.1:8400"], "starts with http"),
    ],
)
def test_bad_arguments_are_named(deputize, args, problem):
    with pytest.raises(DeputizeError, match=problem):
        deputize(*args)


def test_a_chosen_identity_is_not_replaced_by_the_administrator(network, deputize, monkeypatch):
    monkeypatch.setenv("DEPUTIZE_TOKEN", Keys(network.home).token(network.url + PREFIX))
    with pytest.raises(DeputizeError, match="scope admin"):
        deputize("clients", "add", "sneaked")


def test_metadata_is_found_under_a_path_prefix(network):
    for name, field in (("authorization-server", "issuer"), ("protected-resource", "resource")):
        known = f"/.well-known/oauth-{name}"
        for path in (known, PREFIX + known, known + PREFIX):
            assert (
                httpx.get(network.url + path, trust_env=False).json()[field] == network.url + PREFIX
            )


async def test_a_home_is_set_up_before_its_first_start_and_moves_to_another_port(tmp_path):
    with Home(tmp_path) as home:
        client = home.json("clients", "add", "ci")
        admin = home.run("token").stdout.strip()
    with Served("orchestrator", home=tmp_path) as first:
        token = grant(first, client).json()["access_token"]
        task_id = await Rpc(first.url, token=token).start("a goal")
        assert status(first, admin) == 200
        moved = Served("orchestrator", home=tmp_path)
    with moved:
        assert status(moved, token) == 401
        token = grant(moved, client).json()["access_token"]
        assert (await Rpc(moved.url, token=token).get(task_id))["id"] == task_id


def test_a_client_has_the_roles_that_it_was_given(deputize, network):
    roles = ["--role", "manager", "--role", "Refund desk"]
    client = deputize("clients", "add", "boss", *roles, "--json")
    token = grant(network, client).json()["access_token"]
    session = httpx.get(f"{network.url}/api/session", headers=bearer(token), trust_env=False)
    assert session.json()["roles"] == ["Refund desk", "manager"]
    assert "manager, Refund desk" in deputize("clients", "list")
    deputize("clients", "remove", "boss")
    with pytest.raises(DeputizeError, match="roles"):
        deputize("clients", "add", "boss", "--role", " ")
