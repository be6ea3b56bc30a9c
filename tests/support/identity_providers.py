"""Stand-ins for four identity providers, each with the demands and tokens that its maker documents.

The person is always `ada`, in the group `managers`, and approves at once.
"""

import base64
import functools
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT = "11111111-2222-3333-4444-555555555555"
TENANT = "aaaabbbb-0000-cccc-1111-dddd2222eeee"
API = "https://agents.example.com"
DEVICE = "urn:ietf:params:oauth:grant-type:device_code"


class OAuthError(Exception):
    pass


@functools.cache
def _key(kid):
    return rsa.generate_private_key(65537, 2048)


class Provider:
    path = ""
    has_device_flow = True

    def __init__(self, url):
        self.url, self.issuer = url, url + self.path
        self.documents = {"/keys": self.key_set("one")}
        self.publish(self.path.rstrip("/"), self.issuer, "/keys")
        self.grants = {}
        self.id_token = None

    def publish(self, path, issuer, keys):
        endpoints = ["authorization", "token", *["device_authorization"] * self.has_device_flow]
        self.documents[f"{path}/.well-known/openid-configuration"] = {
            "issuer": issuer,
            "jwks_uri": self.url + keys,
            **{f"{name}_endpoint": f"{self.url}/{name}" for name in endpoints},
        }

    def key_set(self, kid):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(_key(kid).public_key(), as_dict=True)
        return {"keys": [public | {"kid": kid}]}

    def sign(self, kid="one", **claims):
        usual = {"iss": self.issuer, "sub": "ada", "exp": int(time.time()) + 600}
        return jwt.encode(usual | claims, _key(kid), "RS256", {"kid": kid})

    def check(self, request):
        """Refuse a request to any endpoint."""

    def answer(self, path, request):
        if path in self.documents:
            return self.documents[path]
        if path not in ("/authorization", "/device_authorization", "/token"):
            return None
        if request.get("client_id") != CLIENT:
            raise OAuthError("invalid_client", "")
        self.check(request | {"endpoint": path})
        code = secrets.token_hex(8)
        if path == "/token":
            asked = self.grants[code] = self.redeem(request)
            access, self.id_token = self.tokens(asked)
            reply = {"access_token": access, "id_token": self.id_token, "refresh_token": code}
            return reply | {"token_type": "Bearer", "expires_in": 600}
        self.grants[code] = request
        if path == "/authorization":
            return (
                f"{request['redirect_uri']}?{urlencode({'code': code, 'state': request['state']})}"
            )
        where = {"user_code": "WDJB", "verification_uri": f"{self.url}/device"}
        return where | {"device_code": code, "expires_in": 60, "interval": 0}

    def redeem(self, request):
        name = {DEVICE: "device_code", "authorization_code": "code"}.get(request["grant_type"])
        asked = self.grants.pop(request[name or "refresh_token"])
        if name:
            verifier = request.get("code_verifier")
            digest = verifier and base64.urlsafe_b64encode(
                hashlib.sha256(verifier.encode()).digest()
            )
            if asked.get("code_challenge") != (digest and digest.decode().rstrip("=")):
                raise OAuthError("invalid_grant", "PKCE verification failed")
            if asked.get("redirect_uri") != request.get("redirect_uri"):
                raise OAuthError("invalid_grant", "Another redirect_uri")
        return asked


class Auth0(Provider):
    path = "/"

    def tokens(self, asked):
        roles = {f"{API}/roles": ["managers"]}
        identity = self.sign(aud=CLIENT, **roles)
        if asked.get("audience") != API:
            return "eyJhbGciOiJkaXIifQ..opaque.to.us", identity
        audience = [API, f"{self.issuer}userinfo"]
        return self.sign(aud=audience, azp=CLIENT, scope=asked["scope"], **roles), identity


class Entra(Provider):
    """One registration is both the client and the API, so an ID token has the API's audience."""

    path = f"/{TENANT}/v2.0"

    def __init__(self, url):
        super().__init__(url)
        self.documents["/v1/keys"] = self.key_set("older")
        self.publish(f"/{TENANT}", f"https://sts.windows.net/{TENANT}/", "/v1/keys")

    def check(self, request):
        if "resource" in request:
            raise OAuthError("invalid_target", "AADSTS9010010: The resource parameter")
        if request["endpoint"] != "/token" and "scope" not in request:
            raise OAuthError("invalid_request", "AADSTS900144")

    def tokens(self, asked):
        identity = self.sign(aud=CLIENT, roles=["managers"], ver="2.0")
        prefix = f"api://{CLIENT}/"
        ours = [each.removeprefix(prefix) for each in asked["scope"].split() if prefix in each]
        audience = CLIENT if ours else "00000003-0000-0000-c000-000000000000"  # Microsoft Graph.
        return self.access(
            audience, scp=" ".join(ours) or "User.Read", roles=["managers"]
        ), identity

    def access(self, audience, **claims):
        return self.sign(aud=audience, azp=CLIENT, azpacr="0", ver="2.0", **claims)


class EntraV1(Entra):
    def access(self, audience, *, tenant=TENANT, **claims):
        claims |= {"iss": f"https://sts.windows.net/{tenant}/", "appid": CLIENT, "appidacr": "0"}
        return self.sign("older", aud=f"api://{audience}", ver="1.0", **claims)


class Keycloak(Provider):
    """The client demands PKCE, and its audience mapper also writes to the ID token."""

    path = "/realms/acme"

    def check(self, request):
        if request["endpoint"] != "/token" and request.get("code_challenge_method") != "S256":
            raise OAuthError("invalid_request", "Missing parameter: code_challenge_method")

    def tokens(self, asked):
        claims = {"azp": CLIENT, "realm_access": {"roles": ["managers"]}}
        access = self.sign(typ="Bearer", aud=[API, "account"], scope=asked["scope"], **claims)
        return access, self.sign(typ="ID", aud=[CLIENT, API], **claims)


class Cognito(Provider):
    path = "/eu-west-1_Example"
    has_device_flow = False

    def check(self, request):
        if "offline_access" in request.get("scope", ""):
            raise OAuthError("invalid_request", "invalid_scope")
        if not request.get("redirect_uri", "https://").startswith(("https://", "http://localhost")):
            raise OAuthError("redirect_mismatch", "")

    def tokens(self, asked):
        groups = {"cognito:groups": ["managers"]}
        access = self.sign(token_use="access", client_id=CLIENT, scope=asked["scope"], **groups)
        return access, self.sign(token_use="id", aud=CLIENT, **groups)


@contextmanager
def serving(kind):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            try:
                reply = provider.answer(url.path, dict(parse_qsl(url.query or body)))
                status = 404 if reply is None else 302 if isinstance(reply, str) else 200
            except OAuthError as error:
                status, reply = (
                    400,
                    dict(zip(("error", "error_description"), error.args, strict=True)),
                )
            self.send_response(status)
            if status == 302:
                self.send_header("Location", reply)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        provider = kind(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield provider
        finally:
            server.shutdown()
