"""How the page gets a token, learns whose it is, and gives it up."""

import math
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field, TypeAdapter, ValidationError

from deputize.auth.audit import audit
from deputize.auth.caller import ADMIN, SCOPES, Caller
from deputize.auth.links import redeem
from deputize.auth.minting import administrator
from deputize.auth.throttle import Throttle
from deputize.auth.tokens import Claims, Token
from deputize.auth.trust import Issuers
from deputize.errors import DeputizeError, RefusedError, StorageError, explain
from deputize.hosting import NO_STORE, WebHost, caller_of, private_json
from deputize.schemas.base import Written

from ..issuer import Issuer
from .provider import Provider

_ERRORS = {400: "invalid_request", 401: "invalid_grant"}
# A link cannot be used again, so its token has to last a working day.
_SESSION_SECONDS = 12 * 3600
# OpenID Connect Core, 5.1. A provider's `sub` is mostly a random id.
_NAME_CLAIMS = ("name", "preferred_username", "email")


class _Link(Written):
    grant_type: Literal["link"]
    code: str


class _Code(Written):
    grant_type: Literal["authorization_code"]
    code: str
    code_verifier: str
    redirect_uri: str


class _Refresh(Written):
    grant_type: Literal["refresh_token"]
    refresh_token: str


_GRANT: TypeAdapter[_Link | _Code | _Refresh] = TypeAdapter(
    Annotated[_Link | _Code | _Refresh, Field(discriminator="grant_type")]
)


def sign_in_routes(host: WebHost, issuer: Issuer) -> APIRouter:
    endpoints = _SignInEndpoints(host, issuer)
    router = APIRouter()
    router.add_api_route("/console/sign-in", endpoints.ways)
    router.add_api_route("/console/token", endpoints.token, methods=["POST"])
    router.add_api_route("/api/session", endpoints.describe)
    router.add_api_route("/api/session", endpoints.end, methods=["DELETE"])
    return router


class _SignInEndpoints:
    def __init__(self, host: WebHost, issuer: Issuer) -> None:
        self._host = host
        self._issuer = issuer
        *_, provider = Issuers.of(host.settings, host.url, issues_tokens=True)
        self._provider = Provider(host.settings, provider, host.url) if provider else None
        # Anyone may call, and each refused grant has cost the provider a request.
        self._failures = Throttle(30, 60)

    async def ways(self) -> Response:
        """The identity provider, if there is one, or why it cannot be used."""
        try:
            ways = {"provider": await self._provider.invitation() if self._provider else None}
        except DeputizeError as error:
            return private_json({"provider": None, "problem": str(error)})
        return private_json(ways)

    async def token(self, request: Request) -> Response:
        peer = request.client.host if request.client else None
        try:
            return private_json(await self._grant(await request.body(), peer))
        except RefusedError as error:
            refusal = error
        except DeputizeError as error:
            refusal = RefusedError(str(error), status=503, retry_after=5)
        self._host.admission.refused(refusal, peer=peer, target="POST /console/token")
        code = _ERRORS.get(refusal.status)
        body = {"error": code or "temporarily_unavailable", "error_description": str(refusal)}
        wait = {"Retry-After": str(math.ceil(refusal.retry_after))} if refusal.retry_after else {}
        return JSONResponse(body, 400 if code else refusal.status, NO_STORE | wait)

    async def describe(self, request: Request) -> Response:
        caller: Caller = request.scope["caller"]
        session = {
            "subject": caller.subject,
            "name": await self._name_of(caller, request),
            "issuer": caller.issuer,
            "scopes": [scope for scope in SCOPES if caller.has(scope)],
            "roles": caller.roles,
            "no_auth": self._host.settings.no_auth,
            "max_body_bytes": self._host.settings.max_body_bytes,
        }
        return private_json(session)

    async def end(self, request: Request) -> Response:
        """Revoke the administrator's token that the request came with."""
        caller = caller_of(request, ADMIN)
        if caller.issuer != self._issuer.network:
            raise RefusedError("This network did not issue that token.", status=422)
        claims = _claims_of(request)
        await self._issuer.revoke(claims)
        audit(self._host, "token.revoked", caller, of=claims.sub)
        return Response(status_code=204)

    async def _name_of(self, caller: Caller, request: Request) -> str:
        """A client's name, or what a person's token calls them. It is only for showing."""
        if caller.issuer == self._issuer.network:
            return (await self._issuer.store.current()).name_of(caller)
        if self._host.settings.no_auth:
            return caller.subject
        claims = _claims_of(request)
        names = (name for claim in _NAME_CLAIMS for name in claims.values(claim) if name.strip())
        return next(names, caller.subject)

    async def _grant(self, body: bytes, peer: str | None) -> dict[str, Any]:
        try:
            grant = _GRANT.validate_json(body)
        except ValidationError as error:
            raise RefusedError(f"Bad request: {explain(error)}.", status=400) from None
        if isinstance(grant, _Link):
            return await self._follow_link(grant.code)
        if self._provider is None:
            raise RefusedError("This network has no identity provider.", status=400)
        if wait := self._failures.wait(peer):
            raise RefusedError("Too many failed attempts.", status=429, retry_after=wait)
        try:
            return await self._provider.exchange(grant.model_dump())
        except RefusedError:
            self._failures.spend(peer)
            raise

    async def _follow_link(self, code: str) -> dict[str, Any]:
        try:
            records = await redeem(self._issuer.store, code)
        except StorageError as error:
            raise RefusedError("The keys are unavailable.", status=503, retry_after=5) from error
        caller, url = administrator(records), self._host.url
        token = self._issuer.minter.mint(records, caller, url, _SESSION_SECONDS)
        audit(self._host, "token.issued", caller, audience=url, scope=ADMIN, by="console link")
        return {"access_token": token, "expires_in": _SESSION_SECONDS}


def _claims_of(request: Request) -> Claims:
    """Of the token that the request was admitted with."""
    return Token.parse(request.headers["Authorization"].split()[-1]).claims
