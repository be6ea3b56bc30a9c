import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deputize.auth.addresses import same_address
from deputize.auth.caller import Caller
from deputize.auth.minting import MAX_ACTORS, Minter, with_actor
from deputize.auth.tokens import Published, Token
from deputize.auth.verifier import open_verifier
from deputize.errors import RefusedError
from deputize.settings import Settings
from support.tokens import Keys, claims_of, segment

URL = "http://127.0.0.1:8001"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return Keys(tmp_path_factory.mktemp("home"))


def judge(keys, token, audience=URL):
    published = Published.by_network(keys.store.load().published())
    return published.caller(Token.parse(token), [audience], keys.settings)


async def refusal(verifier, token):
    with pytest.raises(RefusedError) as raised:
        await verifier.verify(token)
    assert raised.value.status == 401
    return str(raised.value)


async def test_a_good_token_names_its_caller(keys):
    token = keys.token(URL, sub="ci", scope="tasks:read other", agents=["worker"])
    caller = await open_verifier(keys.settings, URL).verify(token)
    assert (caller.subject, caller.scopes) == ("ci", ("tasks:read",))
    assert caller.may_use("worker")
    assert not caller.may_use("weather")


async def test_each_refusal_names_its_cause(keys):
    verifier = open_verifier(keys.settings, URL)
    tokens = keys.bad_tokens(URL) | {
        "not yet": keys.token(URL, nbf=time.time() + 600),
        "no expiry": keys.token(URL, exp=None),
        "never expires": keys.token(URL, exp=float("inf")),
        "no subject": keys.token(URL, sub=""),
        "an id token": keys.sign(keys.claims(URL), typ="JWT"),
        "opaque": "abc",
    }
    causes = {
        "expired": "has expired",
        "wrong audience": f"its audience must be {URL}",
        "wrong issuer": "does not trust",
        "alg none": "public-key algorithm",
        "symmetric": "public-key algorithm",
        "another key": "not signed by a key of its issuer",
        "changed claims": "not signed by a key of its issuer",
        "not yet": "not valid yet",
        "no expiry": "exp: Field required",
        "never expires": "exp: Input should be a finite number",
        "no subject": "sub: String should have at least 1 character",
        "an id token": "not an access token",
        "opaque": "not a signed JWT",
    }
    for name, token in tokens.items():
        assert causes[name] in await refusal(verifier, token), name


async def test_a_cached_token_still_expires(keys, monkeypatch):
    verifier = open_verifier(keys.settings, URL)
    expires = time.time() + 600
    token = keys.token(URL, exp=expires)
    await verifier.verify(token)
    monkeypatch.setattr(time, "time", lambda: expires + 0.01)
    assert "expired" in await refusal(verifier, token)


async def test_a_cached_token_ends_with_its_client(keys):
    client_id, _ = keys.add_client("short-lived")
    verifier = open_verifier(keys.settings, URL)
    own = keys.token(URL, sub=client_id)
    acting = keys.token(URL, act={"sub": client_id})
    for token in (own, acting):
        await verifier.verify(token)
    keys.admin.remove_client("short-lived")
    for token in (own, acting):
        assert "revoked" in await refusal(verifier, token)


async def test_rotation_keeps_tokens_unless_it_revokes(tmp_path):
    keys = Keys(tmp_path)
    verifier = open_verifier(keys.settings, URL)
    known_before = Published.by_network(keys.store.load().published())
    old = keys.token(URL)
    keys.admin.rotate_keys(revoke=False)
    new = keys.token(URL)
    assert Token.parse(old).kid != Token.parse(new).kid
    # A verifier that has not fetched the keys again knows the new one already.
    known_before.check(Token.parse(new))
    assert await verifier.verify(old) == await verifier.verify(new)

    keys.admin.rotate_keys(revoke=True)
    for token in (old, new):
        assert "not signed by a key" in await refusal(verifier, token)
    assert (await verifier.verify(keys.token(URL))).subject == "someone"


def test_an_owner_does_not_depend_on_the_networks_port(tmp_path):
    keys, owners = Keys(tmp_path), set()
    for url in ("http://127.0.0.1:8400", "http://127.0.0.1:9000"):
        keys.store.change(lambda records, url=url: records.with_address(url, url))
        token = keys.token(URL)
        assert claims_of(token)["iss"] == url
        owners.add(judge(keys, token).owner)
    assert len(owners) == 1


def test_a_subject_of_another_issuer_never_passes_for_ours(keys, tmp_path):
    records = keys.store.load()
    issuers = (records.network, "https://login.example", Keys(tmp_path).store.load().network)
    callers = [Caller(issuer=each, subject="admin", scopes=("tasks:run",)) for each in issuers]
    hops = [Minter(keys.store.vault).mint(records, each, URL, 60) for each in callers]
    assert len({caller.owner for caller in callers}) == 3
    assert len({judge(keys, token).owner for token in hops}) == 3


@pytest.mark.parametrize(
    ("held", "passed_on"),
    [
        (("tasks:run",), ("tasks:run",)),
        (("tasks:read", "agents:write"), ("tasks:read",)),
        (("admin",), ("tasks:run", "tasks:read")),
    ],
)
def test_a_hop_holds_no_more_than_its_caller(held, passed_on):
    assert with_actor(Caller(issuer="i", subject="s", scopes=held), "next").scopes == passed_on


def test_a_role_is_not_passed_on(keys):
    records = keys.store.load()
    caller = Caller(issuer=records.network, subject="s", roles=("manager",))
    for each, roles in [(caller, ("manager",)), (with_actor(caller, "next"), ())]:
        assert judge(keys, Minter(keys.store.vault).mint(records, each, URL, 60)).roles == roles


def test_the_chain_of_actors_survives_and_ends(keys):
    records = keys.store.load()
    caller = Caller(issuer=records.network, subject="s", scopes=("tasks:run",))
    for number in range(MAX_ACTORS):
        caller = with_actor(caller, f"agent-{number}")
    assert judge(keys, Minter(keys.store.vault).mint(records, caller, URL, 60)) == caller
    with pytest.raises(RefusedError, match="at most"):
        with_actor(caller, "one more")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("http://127.0.0.1:8001", "http://localhost:8001/", True),
        ("http://[::1]:8001", "http://LOCALHOST:8001", True),
        ("https://a.example:443/net/", "https://A.example/net", True),
        ("api://deputize", "api://deputize", True),
        ("http://127.0.0.1:8001", "http://127.0.0.2:8001", False),
        ("http://127.0.0.1:8001", "http://127.0.0.1:80011", False),
        ("https://a.example", "http://a.example", False),
        ("https://a.example/one", "https://a.example/one/two", False),
        ("https://a.example/?to=1", "https://a.example/?to=2", False),
        ("https://b.example@a.example", "https://a.example", False),
    ],
)
def test_audiences_compare_as_addresses(one, other, same):
    assert same_address(one, other) is same


@pytest.mark.parametrize(
    ("settings", "claims", "scopes"),
    [
        ({}, {"scope": "openid tasks:run"}, ("tasks:run",)),
        ({}, {"scp": ["tasks:read"]}, ("tasks:read",)),
        ({}, {"groups": ["admin"], "roles": ["manager"]}, ()),
        (
            {"oidc_claims": "realm.roles", "oidc_scopes": {"On call": "tasks:run agents:write"}},
            {"realm": {"roles": ["On call", "admin"]}},
            ("tasks:run", "agents:write"),
        ),
        (
            {"oidc_claims": "https://a.example/team", "oidc_scopes": {"On call": "admin"}},
            {"https://a.example/team": "On call"},
            ("admin",),
        ),
        (
            {"oidc_claims": "team", "oidc_scopes": {"ops": "admin"}},
            {"team": "former ops staff"},
            (),
        ),
        ({"oidc_scopes": {"*": "tasks:read"}}, {"scope": "admin"}, ("tasks:read",)),
    ],
)
def test_a_providers_claims_map_to_scopes(keys, settings, claims, scopes):
    issuer = "https://login.example"
    provider = Published.by_provider(issuer, keys.store.load().published())
    token = keys.token(URL, **{"iss": issuer, "scope": None, "act": {"sub": "x"}} | claims)
    caller = provider.caller(Token.parse(token), [URL], Settings(**settings))
    assert caller == Caller(issuer=issuer, subject="someone", scopes=scopes)


@given(
    name=st.sampled_from(["iss", "sub", "aud", "exp", "nbf", "jti", "act", "scope", "agents"]),
    value=JSON,
)
def test_a_signed_token_with_any_claim_is_judged(keys, name, value):
    try:
        caller = judge(keys, keys.sign(keys.claims(URL) | {name: value}))
    except RefusedError as error:
        assert error.status == 401
    else:
        assert Caller.model_validate_json(caller.model_dump_json()) == caller
        assert set(caller.scopes) <= {"tasks:run", "tasks:read"}


@given(
    header=JSON
    | st.dictionaries(st.sampled_from(["alg", "kid", "typ", "crit", "b64", "jwk"]), JSON).map(
        lambda changes: {"alg": "ES256"} | changes
    ),
    damage=st.tuples(st.integers(0, 200), st.text(min_size=1, max_size=3)),
)
def test_a_damaged_token_is_refused(keys, header, damage):
    token = keys.token(URL)
    at, text = damage
    for damaged in (segment(header) + token[token.index(".") :], token[:at] + text + token[at:]):
        with pytest.raises(RefusedError):
            judge(keys, damaged)


def test_a_deeply_nested_token_is_refused(keys):
    head, _, signature = keys.token(URL).split(".")
    chain = json.loads('{"sub":"a","act":' * 400 + "null" + "}" * 400)
    with pytest.raises(RefusedError):
        judge(keys, f"{head}.{segment(keys.claims(URL, act=chain))}.{signature}")
