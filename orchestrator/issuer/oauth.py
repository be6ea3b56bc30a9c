"""The OAuth2 endpoints: tokens, revocation, metadata and keys."""

import math
from collections.abc import Awaitable, Callable
from typing import Any, cast
from urllib.parse import parse_qsl, urlsplit

from authlib.oauth2.rfc6749 import (
    InvalidClientError,
    InvalidRequestError,
    OAuth2Error,
    UnsupportedGrantTypeError,
)
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from deputize.auth.addresses import same_address
from deputize.auth.audit import audit
from deputize.auth.caller import SCOPES
from deputize.auth.discovery import KEY_SET, SERVER_METADATA, TOKEN_ENDPOINT
from deputize.auth.exchange import ACCESS_TOKEN_TYPE
from deputize.auth.records import ClientRecord
from deputize.auth.throttle import Throttle
from deputize.errors import RefusedError, StorageError
from deputize.hosting import WebHost
from deputize.settings import Settings

from .grants import (
    ClientCredentials,
    Earned,
    Grant,
    InvalidTargetError,
    TokenExchange,
    revocable,
)
from .issuer import Issuer
from .server import AUTH_METHODS, FormRequest, OAuthServer

_REVOCATION_ENDPOINT = "/oauth/revoke"
_AUTHORIZATION_ENDPOINT = "/oauth/authorize"
_GRANTS = (ClientCredentials, TokenExchange)
_NO_STORE = {"Cache-Control": "no-store", "Pragma": "no-cache"}

_Endpoint = Callable[[OAuthServer, FormRequest], Awaitable[dict[str, Any]]]


def oauth_routes(host: WebHost, issuer: Issuer) -> APIRouter:
    endpoints = _OAuthEndpoints(host, issuer)
    router = APIRouter()
    router.add_api_route(TOKEN_ENDPOINT, endpoints.token, methods=["POST"])
    router.add_api_route(_REVOCATION_ENDPOINT, endpoints.revoke, methods=["POST"])
    router.add_api_route(_AUTHORIZATION_ENDPOINT, _no_browser_sign_in)
    router.add_api_route(KEY_SET, endpoints.keys)
    # RFC 8414 (3.1) puts a path prefix after the well-known name.
    for path in {SERVER_METADATA, SERVER_METADATA + urlsplit(issuer.url).path}:
        router.add_api_route(path, endpoints.metadata)
    return router


async def _no_browser_sign_in() -> JSONResponse:
    """RFC 8414 lets us have no such endpoint, but MCP clients reject metadata that names none."""
    advice = "There is no browser sign-in here. Use `deputize clients add` or `deputize token`."
    return JSONResponse({"error": "invalid_request", "error_description": advice}, 400)


class _UnavailableError(OAuth2Error):
    error = "temporarily_unavailable"

    def __init__(self, description: str, status: int, wait: float) -> None:
        super().__init__(description, status_code=status)
        self.wait = wait


class _OAuthEndpoints:
    def __init__(self, host: WebHost, issuer: Issuer) -> None:
        self._host = host
        self._issuer = issuer
        rate = host.settings.rate_limit
        self._grants = Throttle(rate, 60) if rate else None
        self._failures = Throttle(10, 60)
        # Every verifier carries each revocation until its token expires.
        self._revocations = Throttle(100, 600)

    async def metadata(self) -> JSONResponse:
        url = self._issuer.url
        return JSONResponse(
            {
                "issuer": url,
                "authorization_endpoint": url + _AUTHORIZATION_ENDPOINT,
                "token_endpoint": url + TOKEN_ENDPOINT,
                "revocation_endpoint": url + _REVOCATION_ENDPOINT,
                "jwks_uri": url + KEY_SET,
                "scopes_supported": list(SCOPES),
                "response_types_supported": [],
                "grant_types_supported": [grant.GRANT_TYPE for grant in _GRANTS],
                "token_endpoint_auth_methods_supported": AUTH_METHODS,
                "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            }
        )

    async def keys(self) -> JSONResponse:
        records = await self._issuer.store.current()
        return JSONResponse(records.published(), headers={"Cache-Control": "no-cache"})

    async def token(self, request: Request) -> JSONResponse:
        return await self._answer(request, self._issue)

    async def revoke(self, request: Request) -> JSONResponse:
        return await self._answer(request, self._revoke)

    async def _issue(self, server: OAuthServer, form: FormRequest) -> dict[str, Any]:
        if "grant_type" not in form.form:
            raise InvalidRequestError(
                "Send grant_type, in an application/x-www-form-urlencoded body."
            )
        if not any(grant.check_token_endpoint(form) for grant in _GRANTS):
            # authlib would quote the type, and fail on a character that a description cannot hold.
            raise UnsupportedGrantTypeError("that was sent")
        for each in _GRANTS:
            server.register_grant(each)
        grant = cast(Grant, server.get_token_grant(form))
        grant.validate_token_request()
        if self._grants and (wait := self._grants.spend(form.claimed_client)):
            raise _UnavailableError("Too many requests. Keep a token until it expires.", 429, wait)
        caller, audience, seconds = earned = grant.earned()
        await self._check_agent(earned, server.records.client_of(caller))
        scope = " ".join(caller.scopes)
        audit(self._host, "token.issued", caller, audience=audience, scope=scope)
        token = self._issuer.minter.mint(server.records, caller, audience, seconds)
        reply = {
            "access_token": token,
            "token_type": "Bearer",
            "expires_in": seconds,
            "scope": scope,
        }
        return reply | ({"issued_token_type": ACCESS_TOKEN_TYPE} if caller.actors else {})

    async def _check_agent(self, earned: Earned, client: ClientRecord | None) -> None:
        ours = (self._issuer.url + path for path in ("", *self._host.admission.resources))
        if any(same_address(earned.audience, url) for url in ours):
            return
        if client and client.monthly_cap and not earned.caller.actors:
            raise InvalidTargetError(
                "A client with a monthly cap calls agents through the orchestrator, which counts."
            )
        agents = earned.caller.agents
        if agents is not None and await self._issuer.agent_at(earned.audience) not in agents:
            raise InvalidTargetError("That is not one of the agents that this caller may use.")

    async def _revoke(self, server: OAuthServer, form: FormRequest) -> dict[str, Any]:
        if claims := revocable(server, form):
            if wait := self._revocations.spend(form.claimed_client):
                raise _UnavailableError("Too many revocations.", 429, wait)
            await self._issuer.revoke(claims)
            audit(self._host, "token.revoked", form.client.caller, of=claims.sub)
        return {}

    async def _answer(self, request: Request, endpoint: _Endpoint) -> JSONResponse:
        peer = request.client.host if request.client else None
        form = await _read_form(request, self._host.settings)
        try:
            return JSONResponse(await self._attempt(form, peer, endpoint), headers=_NO_STORE)
        except OAuth2Error as error:
            status, body, headers = error()
            reason = f"{error.error}: {error.get_error_description()}"
            self._host.admission.refused(
                RefusedError(reason, status=status),
                peer=peer,
                target=f"POST {request.scope['path']}",
                caller=form.client.caller if form.client else None,
            )
            if isinstance(error, _UnavailableError):
                headers = [*headers, ("Retry-After", str(math.ceil(error.wait)))]
            return JSONResponse(body, status, dict(headers))

    async def _attempt(
        self, form: FormRequest, peer: str | None, endpoint: _Endpoint
    ) -> dict[str, Any]:
        try:
            records = await self._issuer.store.current()
            # Failures count for one client at one address, so a stranger locks nobody else out.
            source = (peer, form.claimed_client if form.claimed_client in records.clients else None)
            if wait := self._failures.wait(source):
                raise _UnavailableError("Too many failed attempts.", 429, wait)
            form.check()
            return await endpoint(OAuthServer(self._host.settings, self._issuer.url, records), form)
        except InvalidClientError:
            self._failures.spend(source)
            raise
        except StorageError as error:
            raise _UnavailableError("The issuer's records are unavailable.", 503, 5) from error


async def _read_form(request: Request, settings: Settings) -> FormRequest:
    # Empty parameters are dropped, as RFC 6749 (3.1) asks.
    fields = parse_qsl((await request.body()).decode(errors="replace").strip())
    # An agent's card names its resource in the token URL, for clients that cannot send one.
    if not any(name == "resource" for name, _ in fields):
        fields += [("resource", url) for url in request.query_params.getlist("resource")]
    if settings.oidc_issuer:
        # An MCP client asks for the scopes of the challenge, which are the identity provider's.
        theirs = set(settings.oidc_login_scopes) - SCOPES.keys()
        fields = [
            (name, " ".join(sorted(set(value.split()) - theirs)) if name == "scope" else value)
            for name, value in fields
        ]
    return FormRequest(fields, request.headers.get("Authorization", ""))
