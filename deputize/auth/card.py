"""What a card says about signing in, and its signature."""

from typing import Any
from urllib.parse import urlencode

from a2a.types import a2a_pb2 as pb
from a2a.utils.signing import create_agent_card_signer
from cryptography.hazmat.primitives.asymmetric import ec
from joserfc.jwk import ECKey
from jwt import PyJWK

from deputize.auth.caller import SCOPES, TASK_SCOPES
from deputize.auth.discovery import OPENID_METADATA, SERVER_METADATA, TOKEN_ENDPOINT
from deputize.auth.providers import dialect_of
from deputize.auth.trust import Issuers
from deputize.auth.vault import Vault
from deputize.settings import Settings

CARD_KEYS = "/.well-known/card-keys.json"

_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def declare_security(
    card: pb.AgentCard, settings: Settings, url: str, *, issues_tokens: bool = False
) -> None:
    """Replace the card's schemes and requirements with the ones that the service enforces."""
    card.ClearField("security_schemes")
    card.ClearField("security_requirements")
    if settings.no_auth:
        return
    own, network, provider = Issuers.of(settings, url, issues_tokens=issues_tokens)
    if issuer := url if issues_tokens else network:
        oauth2 = _require(card, "oauth2").oauth2_security_scheme
        oauth2.description = f"Ask for a token with resource={url} (RFC 8707)."
        oauth2.oauth2_metadata_url = issuer + SERVER_METADATA
        flow = oauth2.flows.client_credentials
        # A client keeps the URL's query (RFC 6749, 3.2), even one that knows of no `resource`.
        query = "" if issues_tokens else f"?{urlencode({'resource': url})}"
        flow.token_url = issuer + TOKEN_ENDPOINT + query
        flow.scopes.update(
            {each: SCOPES[each] for each in (SCOPES if issues_tokens else TASK_SCOPES)}
        )
    elif own:
        bearer = _require(card, "bearer").http_auth_security_scheme
        bearer.description = f"Its operator gets a token with `deputize token --resource {url}`."
        bearer.scheme, bearer.bearer_format = "Bearer", "JWT"
    if provider:
        oidc = _require(card, "oidc").open_id_connect_security_scheme
        audience = dialect_of(settings.oidc_provider).audience(settings, url)
        oidc.description = f"An access token with the audience {audience}."
        oidc.open_id_connect_url = provider + OPENID_METADATA


def _require(card: pb.AgentCard, name: str) -> pb.SecurityScheme:
    # Each requirement is an alternative. One with no scopes would be left out of the signature.
    card.security_requirements.add().schemes[name].list.extend(TASK_SCOPES)
    return card.security_schemes[name]


def sign_card(card: pb.AgentCard, settings: Settings, url: str) -> None:
    """Sign with each card key, so that a key pinned before the secret key changed still matches."""
    card.ClearField("signatures")
    for key in _card_keys(settings):
        create_agent_card_signer(
            PyJWK(key.as_dict(private=True)),
            {"alg": "ES256", "typ": "JOSE", "kid": key.thumbprint(), "jku": url + CARD_KEYS},
        )(card)


def card_key_set(settings: Settings) -> dict[str, Any]:
    return {"keys": [key.as_dict(private=False) for key in _card_keys(settings)]}


def _card_keys(settings: Settings) -> list[ECKey]:
    # Derived, so replicas agree with nothing to store, and no agent needs the key for tokens.
    keys = []
    for seed in Vault(settings).derive("card"):
        private = ec.derive_private_key(
            int.from_bytes(seed) % (_P256_ORDER - 1) + 1, ec.SECP256R1()
        )
        key = ECKey(private, private, {"use": "sig", "alg": "ES256"})
        key.ensure_kid()
        keys.append(key)
    return keys
