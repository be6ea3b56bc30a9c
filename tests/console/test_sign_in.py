"""Signing the console in: by a one-time link, and through npm's oidc-provider with PKCE."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from deputize.auth.links import make_link
from deputize.auth.records import digest, now
from support.browser import (
    SCREENS,
    button,
    expect_accessible,
    on_both_screens,
    open_page,
    panel,
    sign_in_with,
    visitor,
)
from support.commands import until
from support.peers import SCRIPTS, node_command, npm_packages, serving
from support.services import Served
from support.tokens import Keys, bearer


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with ExitStack() as stack:
        network = Served("orchestrator", home=home)
        stack.callback(network.close)
        console = f"{network.url}/console"
        packages = npm_packages("oidc-provider", ["oidc-provider@9.16.1"])
        command = node_command(SCRIPTS / "identity_provider.mjs", packages)
        issuer = stack.enter_context(serving(command, ready="/jwks", env={"CONSOLE_URL": console}))
        network.env |= {"DEPUTIZE_OIDC_ISSUER": issuer, "DEPUTIZE_OIDC_CLIENT_ID": "console"}
        network.start()
        http = stack.enter_context(httpx.Client(base_url=network.url, trust_env=False, timeout=60))
        yield SimpleNamespace(
            url=network.url,
            console=console,
            issuer=issuer,
            http=http,
            keys=Keys(home),
            network=network,
        )


@pytest.fixture
def page(new_profile):
    return new_profile


def new_code(company):
    return make_link(company.keys.store, company.url).partition("#link=")[2]


def redeem(company, code):
    return company.http.post("/console/token", json={"grant_type": "link", "code": code})


def test_a_link_works_once_however_many_try(company):
    code = new_code(company)
    assert code not in company.keys.store.load().model_dump_json()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: redeem(company, code), range(8)))
    assert sorted(reply.status_code for reply in replies) == [200] + [400] * 7
    [token] = [reply.json()["access_token"] for reply in replies if reply.is_success]
    assert "admin" in company.http.get("/api/session", headers=bearer(token)).json()["scopes"]


def test_an_old_or_wrong_link_is_refused(company):
    code = new_code(company)
    lapsed = {"links": {digest(code): now() - timedelta(seconds=1)}}
    company.keys.store.change(lambda records: records.model_copy(update=lapsed))
    for each in (code, digest(code), "", "é"):
        assert redeem(company, each).json()["error"] == "invalid_grant"
    for body in (b"", b"[]", b'{"grant_type": "link"}', b'{"grant_type": "\\ud800"}', b"\xff"):
        reply = company.http.post("/console/token", content=body)
        assert (reply.status_code, reply.json()["error"]) == (400, "invalid_request")


def follow_link(company, page):
    with page.expect_response("**/console/token") as granted:
        page.goto(make_link(company.keys.store, company.url))
    expect(page.locator(".who")).to_have_text("admin")
    return granted.value.json()["access_token"]


def is_revoked(company, token):
    return company.http.get("/api/session", headers=bearer(token)).status_code == 401


def expect_signed_out(page):
    expect(page.get_by_role("heading")).to_have_text("Sign in to Deputize")


def test_a_links_session_is_shared_by_tabs_and_revoked_by_signing_out(company, page):
    token = follow_link(company, page)
    page.get_by_label("Goal").fill("The administrator's plans")
    tab = page.context.new_page()
    tab.goto(f"{company.console}/")
    button(tab, "Sign out").click()
    for each in (tab, page):
        each.bring_to_front()
        expect_signed_out(each)
    until(lambda: is_revoked(company, token), "the revocation")
    sign_in_with(page, company, company.keys.token(company.url))
    expect(page.get_by_label("Goal")).to_be_empty()


@on_both_screens
def test_a_draft_and_an_address_wait_only_for_whoever_left_them(company, page, screen):
    def expire_and_sign_in_as(person):
        lapsed = company.keys.token(company.url, exp=1)
        page.evaluate(
            "([key, token]) => { sessionStorage[key] = JSON.stringify({by: 'paste', token}) }",
            ["deputize session /console", lapsed],
        )
        page.goto(f"{company.console}#/tasks/the-first-persons")
        expect(page.get_by_role("alert")).to_contain_text("The token has expired")
        sign_in_with(page, company, company.keys.token(company.url, sub=person))

    sign_in_with(page, company, company.keys.token(company.url, sub="first"))
    page.get_by_label("Goal").fill("A private matter")
    page.get_by_label("Approve the plan first").check()
    expire_and_sign_in_as("first")
    assert page.url.endswith("the-first-persons")
    open_page(page, "New task")
    expect(page.get_by_label("Goal")).to_have_value("A private matter")
    expire_and_sign_in_as("second")
    expect(page).to_have_url(company.console)
    expect(page.get_by_label("Goal")).to_be_empty()
    expect(page.get_by_label("Approve the plan first")).not_to_be_checked()


@on_both_screens
def test_a_client_signs_out_of_its_own_tab_only(company, page, screen):
    sign_in_with(page, company, company.keys.token(company.url, sub="client"))
    tab = page.context.new_page()
    token = follow_link(company, tab)
    page.bring_to_front()
    button(page, "Sign out").click()
    expect_signed_out(page)
    page.reload()
    expect_signed_out(page)
    sign_in_with(page, company, company.keys.token(company.url, sub="another"))
    tab.reload()
    expect(tab.locator(".who")).to_have_text("admin")
    button(tab, "Sign out").click()
    until(lambda: is_revoked(company, token), "the revocation")
    page.reload()
    expect(page.locator(".who")).to_have_text("another")


def test_signing_out_works_while_the_network_is_down(company, browser):
    with ExitStack() as stack:
        pages = [stack.enter_context(visitor(browser, **each)) for each in SCREENS.values()]
        tokens = [follow_link(company, page) for page in pages]
        company.network.kill()
        try:
            for page in pages:
                button(page, "Sign out").click()
                expect_signed_out(page)
                expect(page.get_by_role("status")).to_contain_text("has not revoked your token")
                assert page.evaluate("JSON.stringify(localStorage)") == "{}"
                expect_accessible(page)
        finally:
            company.network.start()
        for page, token in zip(pages, tokens, strict=True):
            expect(page.get_by_role("status")).to_have_count(0)
            expect(page.get_by_role("button", name="Continue with")).to_be_visible()
            expect(page.get_by_role("alert")).to_have_count(0)
            assert is_revoked(company, token)


def visit_provider(company, page, route=""):
    page.goto(company.console + route)
    with page.expect_request(f"{company.issuer}/auth?*") as asked:
        page.get_by_role("button", name="Continue with").click()
    return {name: value for name, [value] in parse_qs(urlsplit(asked.value.url).query).items()}


def log_in(page, account):
    page.locator("[name=login]").fill(account)
    page.locator("[name=password]").fill("any")
    button(page, "Sign-in").click()
    with page.expect_response("**/console/token") as granted:
        button(page, "Continue").click()
    return granted.value


@on_both_screens
def test_the_provider_signs_a_person_in_renews_their_token_and_asks_who_is_next(
    company, page, screen
):
    asked = visit_provider(company, page, "#/agents")
    assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
    granted = log_in(page, "u1815")
    expect(page.get_by_role("heading", level=1)).to_have_text("Agents")
    expect(page.locator(".who")).to_have_text("Ada Lovelace")
    assert page.url == f"{company.console}#/agents"
    assert page.evaluate("JSON.stringify(localStorage)") == "{}"
    first = granted.json()["access_token"]

    # Only as the page goes, or one of its polls could renew the token before the reload.
    page.evaluate(
        """([token, key]) => addEventListener("pagehide", () => {
            sessionStorage[key] = sessionStorage[key].replace(token, "lapsed");
        })""",
        [first, "deputize session /console"],
    )
    with page.expect_response("**/console/token") as renewed:
        page.reload()
    assert renewed.value.request.post_data_json["grant_type"] == "refresh_token"
    expect(page.get_by_role("main")).to_contain_text("No agents yet")

    button(page, "Sign out").click()
    page.get_by_role("button", name="Continue with").click()
    log_in(page, "reader")
    expect(page.locator(".who")).to_have_text("reader")
    assert page.url == company.console


def test_a_code_is_useless_without_its_verifier(company, page):
    visit_provider(company, page)

    def swap_verifier(route):
        route.continue_(post_data=route.request.post_data_json | {"code_verifier": "a" * 48})

    page.route("**/console/token", swap_verifier)
    log_in(page, "reader")
    expect(page.get_by_role("alert")).to_contain_text("invalid_grant")


def test_a_refusal_or_a_foreign_answer_is_explained(company, page):
    visit_provider(company, page)
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("The provider did not sign you in")
    for answer in ("state=another", "iss=another&state={state}"):
        asked = visit_provider(company, page)
        page.wait_for_url(f"{company.issuer}/**")
        page.goto(f"{company.console}?code=c&{answer.format(**asked)}")
        expect(page.get_by_role("alert")).to_contain_text("not started in this tab")


def test_the_files_come_with_a_strict_policy_and_nothing_else_does(company):
    reply = company.http.get("/console")
    policy = reply.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|\*|http|data:", policy)
    again = company.http.get("/console", headers={"If-None-Match": reply.headers["ETag"]})
    assert again.status_code == 304
    for name in ("%2e%2e/page.py", "vendor", "absent.js"):
        assert company.http.get(f"/console/static/{name}").status_code == 404


def test_without_auth_there_is_no_sign_in(page, tmp_path):
    with Served("orchestrator", home=tmp_path, args=["--no-auth"]) as network:
        page.goto(f"{network.url}/console")
        expect(panel(page, "Tasks")).to_contain_text("No tasks yet")
        expect(button(page, "Sign out")).to_have_count(0)
