"""Decides which token a request has earned, and which it may revoke. No I/O."""

from typing import ClassVar, NamedTuple

from authlib.oauth2.rfc6749 import (
    BaseGrant,
    InvalidGrantError,
    InvalidRequestError,
    InvalidScopeError,
    OAuth2Error,
    TokenEndpointMixin,
    UnauthorizedClientError,
)

from deputize.auth.addresses import is_resource, same_address
from deputize.auth.caller import ADMIN, Caller
from deputize.auth.exchange import ACCESS_TOKEN_TYPE, EXCHANGE_GRANT
from deputize.auth.minting import with_actor
from deputize.auth.tokens import Claims, Published, Token
from deputize.errors import RefusedError

from .server import AUTH_METHODS, FormRequest, OAuthClient, OAuthServer

_TOKEN_TYPES = (ACCESS_TOKEN_TYPE, "urn:ietf:params:oauth:token-type:jwt")


class InvalidTargetError(OAuth2Error):
    """RFC 8707, 2."""

    error = "invalid_target"


class Earned(NamedTuple):
    caller: Caller
    audience: str
    seconds: int


class Grant(BaseGrant[OAuthClient, None], TokenEndpointMixin[OAuthClient, None]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    GRANT_TYPE: ClassVar[str]
    server: OAuthServer

    def validate_token_request(self) -> None:
        self.request.client = self.authenticate_token_endpoint_client()
        if not self.client.check_grant_type(self.GRANT_TYPE):
            raise UnauthorizedClientError("Only a client added with --serves may exchange tokens.")
        self.validate_requested_scope()

    def earned(self) -> Earned:
        raise NotImplementedError

    def _audience(self) -> str:
        given = self.request.payload.datalist
        targets = given.get("resource") or given.get("audience") or [self.server.url]
        if not all(is_resource(target) for target in targets):
            raise InvalidTargetError("A resource is an http(s) address without a fragment.")
        if not all(same_address(target, targets[0]) for target in targets):
            raise InvalidTargetError("A token is for one resource.")
        return str(targets[0])

    def _narrowed(self, caller: Caller) -> Caller:
        # RFC 6749, 3.3: less than was asked for may be granted, and the reply says what was.
        allowed = self.client.get_allowed_scope(self.request.payload.scope).split()
        if not (scopes := tuple(scope for scope in allowed if caller.has(scope))):
            raise InvalidScopeError("None of those scopes may be granted.")
        return caller.model_copy(update={"scopes": scopes})


class ClientCredentials(Grant):
    """RFC 6749, 4.4."""

    GRANT_TYPE = "client_credentials"

    def earned(self) -> Earned:
        caller = self._narrowed(self.client.caller)
        return Earned(caller, self._audience(), self.server.settings.token_seconds)


class TokenExchange(Grant):
    """RFC 8693: an agent trades a token that was sent to it for one to a further agent."""

    GRANT_TYPE = EXCHANGE_GRANT

    def earned(self) -> Earned:
        form, server = self.request.form, self.server
        if "subject_token" not in form or form.get("subject_token_type") not in _TOKEN_TYPES:
            raise InvalidRequestError(f"Send a subject_token of the type {ACCESS_TOKEN_TYPE}.")
        if form.get("requested_token_type", ACCESS_TOKEN_TYPE) not in _TOKEN_TYPES:
            raise InvalidRequestError("Only access tokens are issued.")
        if "actor_token" in form:
            raise InvalidRequestError("The actor is the client. Send no actor_token.")
        served: list[str] = [self.client.record.serves or ""]
        try:
            subject = Published.by_network(server.records.published()).caller(
                Token.parse(form["subject_token"]), served, server.settings
            )
            server.records.check_standing(subject)
            acting = with_actor(subject, self.client.get_client_id())
        except RefusedError as error:
            # RFC 8693, 2.2.2.
            raise InvalidRequestError(describe(error)) from error
        if (own := self.client.caller.agents) is not None:
            agents = tuple(agent for agent in own if acting.may_use(agent))
            acting = acting.model_copy(update={"agents": agents})
        return Earned(self._narrowed(acting), self._audience(), server.settings.hop_token_seconds)


def revocable(server: OAuthServer, request: FormRequest) -> Claims | None:
    """The token to revoke, or None if it is no good already (RFC 7009, 2.2)."""
    request.client = client = server.authenticate_client(request, AUTH_METHODS, "revocation")
    if "token" not in request.form:
        raise InvalidRequestError("Send the token to revoke.")
    try:
        token = Token.parse(request.form["token"])
        Published.by_network(server.records.published()).check(token)
    except RefusedError:
        return None
    if token.claims.values("client_id") != [client.get_client_id()] and not client.caller.has(
        ADMIN
    ):
        raise InvalidGrantError("The token was issued to another client.")
    return token.claims


def describe(error: RefusedError) -> str:
    """RFC 6749 (5.2) allows a description few characters."""
    return "".join(each if " " <= each <= "~" and each not in '"\\' else "?" for each in str(error))
