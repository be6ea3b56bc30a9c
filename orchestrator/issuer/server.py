"""Fits authlib's authorization server, which has no ASGI integration, to the issuer's records."""

from collections.abc import Mapping
from typing import Any

from authlib.oauth2.rfc6749 import (
    AuthorizationServer,
    ClientMixin,
    InvalidClientError,
    InvalidRequestError,
    OAuth2Payload,
    OAuth2Request,
    list_to_scope,
    scope_to_list,
)
from authlib.oauth2.rfc6749.util import extract_basic_authorization
from starlette.responses import JSONResponse

from deputize.auth.caller import SCOPES
from deputize.auth.exchange import EXCHANGE_GRANT
from deputize.auth.records import ClientRecord, Records
from deputize.settings import Settings

AUTH_METHODS = ["client_secret_basic", "client_secret_post"]


class Form(OAuth2Payload):
    def __init__(self, fields: list[tuple[str, str]]) -> None:
        self._data = dict(fields)
        self._datalist: dict[str, list[str]] = {}
        for name, value in fields:
            self._datalist.setdefault(name, []).append(value)

    @property
    def data(self) -> Mapping[str, str]:
        return self._data

    @property
    def datalist(self) -> Mapping[str, list[str]]:
        return self._datalist


class FormRequest(OAuth2Request["OAuthClient", None]):
    def __init__(self, fields: list[tuple[str, str]], authorization: str) -> None:
        # authlib refuses plain HTTP by the URI. That was settled when the service started.
        super().__init__("POST", "https://issuer", headers={"Authorization": authorization})
        self.payload = Form(fields)

    @property
    def form(self) -> Mapping[str, str]:
        return self.payload.data

    @property
    def claimed_client(self) -> str | None:
        return extract_basic_authorization(self.headers)[0] or self.form.get("client_id")

    def check(self) -> None:
        """RFC 6749 (3.2, 2.3): no parameter twice, and one client."""
        repeated = (name for name, values in self.payload.datalist.items() if len(values) > 1)
        if any(name not in ("resource", "audience") for name in repeated):
            raise InvalidRequestError("A parameter is given more than once.")
        if self.form.get("client_id", self.claimed_client) != self.claimed_client:
            raise InvalidRequestError("The header and the form name different clients.")


class OAuthClient(ClientMixin):
    def __init__(self, client: ClientRecord, records: Records) -> None:
        self.record = client
        self.caller = records.caller(client)

    def get_client_id(self) -> str:
        return self.record.client_id

    def check_client_secret(self, client_secret: str) -> bool:
        return self.record.knows(client_secret)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method in AUTH_METHODS

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type != EXCHANGE_GRANT or self.record.serves is not None

    def get_allowed_scope(self, scope: str | None) -> str:
        asked = scope_to_list(scope or None) or self.record.scopes
        return list_to_scope([each for each in SCOPES if each in asked and self.caller.has(each)])


class OAuthServer(AuthorizationServer[OAuthClient, None, JSONResponse]):
    """Answers one request, from the records as they were when it arrived."""

    def __init__(self, settings: Settings, url: str, records: Records) -> None:
        super().__init__(scopes_supported=list(SCOPES))
        self.settings = settings
        self.url = url
        self.records = records

    def query_client(self, client_id: str) -> OAuthClient | None:
        client = self.records.clients.get(client_id)
        return OAuthClient(client, self.records) if client else None

    def authenticate_client(
        self, request: Any, methods: Any, endpoint: str = "token"
    ) -> OAuthClient:
        try:
            return super().authenticate_client(request, methods, endpoint)
        except InvalidClientError as error:
            # One answer for an unknown client and a wrong secret.
            raise InvalidClientError("Wrong client id or secret.", status_code=401) from error

    def create_oauth2_request(self, request: FormRequest) -> FormRequest:
        return request

    def handle_response(self, status: int | None, body: Any, headers: Any) -> JSONResponse:
        return JSONResponse(body, status or 200, dict(headers))

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Nothing listens."""
