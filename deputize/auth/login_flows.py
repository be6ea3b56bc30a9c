"""The two ways in which a command has a person sign in at their identity provider."""

import asyncio
import base64
import hashlib
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx
from pydantic import AliasChoices, Field, ValidationError

from deputize.auth.bearer import GrantError, post_form
from deputize.errors import ConfigError, RefusedError, RemoteError, explain
from deputize.schemas.base import Schema

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_BROWSER_SECONDS = 600


class Invitation(Schema):
    """Where a person approves the login (RFC 8628, 3.2). The browser's flow has no codes."""

    device_code: str
    user_code: str
    verification_uri: str = Field(
        validation_alias=AliasChoices("verification_uri", "verification_url")
    )
    verification_uri_complete: str | None = None
    expires_in: float
    interval: float = Field(5, ge=0)


@dataclass(frozen=True, kw_only=True)
class Flow:
    """One sign-in. Each way returns the token endpoint's reply."""

    http: httpx.AsyncClient
    token_endpoint: str
    asking: Mapping[str, str]
    redeeming: Mapping[str, str]
    invite: Callable[[Invitation], None]
    _verifier: str = field(default_factory=lambda: secrets.token_urlsafe(48), repr=False)

    async def by_device(self, start: str, *, pkce: bool) -> dict[str, Any]:
        """RFC 8628. The person may use a browser on any machine."""
        form = {**self.asking, **(self._challenge() if pkce else {})}
        try:
            invitation = Invitation.model_validate(await post_form(self.http, start, form))
        except ValidationError as error:
            raise RemoteError(f"{start} gave an unusable reply: {explain(error)}.") from error
        self.invite(invitation)
        grant = {"grant_type": _DEVICE_GRANT, "device_code": invitation.device_code}
        interval, deadline = max(1, invitation.interval), time.monotonic() + invitation.expires_in
        while time.monotonic() < deadline:
            await asyncio.sleep(interval)
            try:
                return await self._redeem(grant, pkce=pkce)
            except RemoteError:
                interval *= 2  # RFC 8628, 3.5.
            except GrantError as error:
                if error.code == "slow_down":
                    interval += 5
                elif error.code == "expired_token":
                    break
                elif error.code != "authorization_pending":
                    raise
        raise RefusedError("The code expired before it was approved. Log in again.", status=401)

    async def by_browser(
        self, start: str, *, issuer: str, port: int, consent: bool
    ) -> dict[str, Any]:
        """RFC 8252, 7.3. Cognito allows plain HTTP only to `localhost`, at a registered port."""
        redirect, state = f"http://localhost:{port}/callback", secrets.token_urlsafe(24)
        query = {"response_type": "code", "redirect_uri": redirect, "state": state}
        if consent:
            query["prompt"] = "consent"
        url = httpx.URL(start).copy_merge_params({**self.asking, **query, **self._challenge()})
        answer = await self._await_return(str(url), port, state)
        # RFC 9207: a provider that names itself must be the one that was asked.
        if answer.get("iss", issuer) != issuer:
            raise RefusedError(f"The answer did not come from {issuer}.", status=401)
        if "code" not in answer:
            raise GrantError(start, {"error": "it gave no code", **answer})
        grant = {"grant_type": "authorization_code", "code": answer["code"]}
        return await self._redeem(grant | {"redirect_uri": redirect}, pkce=True)

    async def _await_return(self, url: str, port: int, state: str) -> Mapping[str, str]:
        from aiohttp import web

        answer: asyncio.Future[Mapping[str, str]] = asyncio.Future()

        async def arrive(request: web.BaseRequest) -> web.Response:
            if answer.done() or request.query.get("state") != state:
                return web.Response(status=404, text="That sign-in was not started here.")
            answer.set_result(dict(request.query))
            return web.Response(text="Close this page, and go back to the terminal.")

        runner = web.ServerRunner(web.Server(arrive, access_log=None), shutdown_timeout=1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, "127.0.0.1", port).start()
            except OSError as error:
                raise ConfigError(
                    f"Cannot listen on port {port} for the provider's answer. Free it, or set "
                    "DEPUTIZE_OIDC_LOGIN_PORT to another that the provider knows."
                ) from error
            self.invite(
                Invitation(
                    device_code="", user_code="", verification_uri=url, expires_in=_BROWSER_SECONDS
                )
            )
            return await asyncio.wait_for(answer, _BROWSER_SECONDS)
        except TimeoutError:
            raise RefusedError("Nobody signed in in time. Log in again.", status=401) from None
        finally:
            await runner.cleanup()

    def _challenge(self) -> dict[str, str]:
        """RFC 7636, 4.2."""
        digest = hashlib.sha256(self._verifier.encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        return {"code_challenge": challenge, "code_challenge_method": "S256"}

    async def _redeem(self, grant: dict[str, str], *, pkce: bool) -> dict[str, Any]:
        form = {**grant, **self.redeeming, "code_verifier": self._verifier if pkce else None}
        return await post_form(self.http, self.token_endpoint, form)
