"""Good and bad tokens, made with the keys of a test's own home."""

import base64
import json
import time
import uuid

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from deputize.auth.administration import Administration
from deputize.auth.caller import TASK_SCOPES
from deputize.auth.minting import administrator
from deputize.auth.records import NewClient
from deputize.auth.store import Store
from deputize.settings import Settings
from support import services


def claims_of(token):
    return jwt.decode(token, options={"verify_signature": False})


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def segment(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).rstrip(b"=").decode()


class Keys:
    """Signs with PyJWT, so that the product's verifier meets tokens that it did not make."""

    name = "test"

    def __init__(self, home, **settings):
        if services.postgres is not None:
            for name, value in services.postgres.settings(home).items():
                settings[name.removeprefix("DEPUTIZE_").lower()] = value
        self.settings = Settings(home=home, **settings)
        self.store = Store(self.settings)
        self.admin = Administration(self, self.store, administrator(self.store.load()))

    def add_client(self, name, **fields):
        client = self.admin.add_client(NewClient(name=name, **fields))
        return client["client_id"], client["client_secret"]

    def claims(self, audience, **changes):
        now = int(time.time())
        claims = {
            "iss": self.store.load().issuer,
            "sub": "someone",
            "aud": audience,
            "scope": " ".join(TASK_SCOPES),
            "iat": now,
            "exp": now + 600,
            "jti": str(uuid.uuid4()),
        }
        return {name: value for name, value in (claims | changes).items() if value is not None}

    def sign(self, payload, **header):
        key = self.store.load().signing_key.open(self.store.vault)
        header = {"typ": "at+jwt", "kid": key.kid} | header
        return jwt.api_jws.encode(json.dumps(payload).encode(), key.private_key, "ES256", header)

    def token(self, audience, **changes):
        return self.sign(self.claims(audience, **changes))

    def bad_tokens(self, audience):
        """Each differs from a good token in one way."""
        claims = self.claims(audience, scope="admin")
        public = self.store.load().signing_key.public
        header = {"typ": "at+jwt", "kid": public["kid"]}
        stranger = ec.generate_private_key(ec.SECP256R1())
        head, _, signature = self.token(audience).split(".")
        return {
            "expired": self.sign(claims | {"exp": int(time.time()) - 1}),
            "wrong audience": self.sign(claims | {"aud": "http://127.0.0.1:1"}),
            "wrong issuer": self.sign(claims | {"iss": "https://issuer.example"}),
            "alg none": f"{segment(header | {'alg': 'none'})}.{segment(claims)}.",
            "symmetric": jwt.encode(claims, public["x"] + public["y"], "HS256", header),
            "another key": jwt.encode(claims, stranger, "ES256", header),
            "changed claims": f"{head}.{segment(claims)}.{signature}",
        }
