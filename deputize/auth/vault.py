"""Encrypts the secrets that are stored, under DEPUTIZE_SECRET_KEY or this home's own key."""

import functools
import hashlib
import hmac
import os
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from deputize.auth import private_files
from deputize.errors import ConfigError
from deputize.settings import Settings

_FORMAT = b"\x01"
_NONCE_BYTES = 12
_KEY_BYTES = 32


class Vault:
    """Seals with the current key, and opens with the previous ones too."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def seal(self, secret: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return _FORMAT + nonce + self._ciphers[0].encrypt(nonce, secret, _FORMAT)

    def open(self, sealed: bytes) -> bytes:
        nonce, ciphertext = sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
        for cipher in self._ciphers:
            try:
                return cipher.decrypt(nonce, ciphertext, sealed[:1])
            except (InvalidTag, ValueError):
                continue
        raise ConfigError(
            "A stored secret was encrypted under another key. Set DEPUTIZE_SECRET_KEY to that "
            "key, the same on every replica, or give it as DEPUTIZE_PREVIOUS_SECRET_KEY."
        )

    def derive(self, purpose: str) -> list[bytes]:
        """A key for `purpose` from each secret key, the current one first."""
        return [hmac.digest(root, purpose.encode(), "sha256") for root in self._roots]

    @functools.cached_property
    def _ciphers(self) -> list[AESGCM]:
        return [AESGCM(key) for key in self.derive("vault")]

    @functools.cached_property
    def _roots(self) -> list[bytes]:
        current, previous = self._settings.secret_key, self._settings.previous_secret_key
        # The home's key stays usable once a key is configured, so that nothing is lost by it.
        home = self._home_key(create=current is None)
        roots = [current and _stretch(current.get_secret_value()), home]
        roots.append(previous and _stretch(previous.get_secret_value()))
        return [root for root in roots if isinstance(root, bytes)]

    def _home_key(self, *, create: bool) -> bytes | None:
        path = self._settings.home / "secret.key"
        if create and private_files.read(path) is None:
            with private_files.locked(path):
                if not path.exists():
                    private_files.replace(path, secrets.token_hex(_KEY_BYTES).encode() + b"\n")
        if (content := private_files.read(path)) is None:
            return None
        if len(content.strip()) != 2 * _KEY_BYTES:
            raise ConfigError(f"{path} is damaged. Restore it from a backup.")
        return _stretch(content.decode("latin-1"))


@functools.cache
def _stretch(secret: str) -> bytes:
    # People choose short keys. The salt is fixed because replicas share nothing but the key.
    phrase = secret.strip().encode(errors="surrogateescape")
    return hashlib.scrypt(phrase, salt=b"deputize", n=2**14, r=8, p=1, dklen=_KEY_BYTES)
