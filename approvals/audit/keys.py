"""Ed25519 keys and signatures, as text."""

import base64
from collections.abc import Collection

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

PUBLIC_PREFIX = "ed25519:"


class SigningKey:
    def __init__(self, secret: str) -> None:
        """Raise ValueError unless it is 32 bytes in base64."""
        self._key = Ed25519PrivateKey.from_private_bytes(_decoded(secret))
        self.public = _spelt(self._key.public_key())

    def sign(self, purpose: str, message: bytes) -> str:
        return self._key.sign(_framed(purpose, message)).hex()


def new_secret() -> str:
    return base64.b64encode(Ed25519PrivateKey.generate().private_bytes_raw()).decode()


def public_key(text: str) -> str:
    """Its one spelling. Raise ValueError if this is no public key."""
    return _spelt(_parsed(text))


def distrust(key: str, trusted: Collection[str]) -> str:
    """Why a signature that names this key counts for nothing, if it does."""
    if key in trusted:
        return ""
    return f"It names the signing key {key[:64]}, which is not among the trusted keys."


def is_signed(key: str, purpose: str, message: bytes, signature: str) -> bool:
    try:
        _parsed(key).verify(bytes.fromhex(signature), _framed(purpose, message))
    except (InvalidSignature, ValueError):
        return False
    return True


def _framed(purpose: str, message: bytes) -> bytes:
    """So that a signature made for one purpose cannot serve another."""
    return f"agentops {purpose} 1\n".encode() + message


def _parsed(text: str) -> Ed25519PublicKey:
    if not text.startswith(PUBLIC_PREFIX):
        raise ValueError(f"A public key starts with {PUBLIC_PREFIX}")
    return Ed25519PublicKey.from_public_bytes(_decoded(text.removeprefix(PUBLIC_PREFIX)))


def _spelt(key: Ed25519PublicKey) -> str:
    return PUBLIC_PREFIX + base64.b64encode(key.public_bytes_raw()).decode()


def _decoded(text: str) -> bytes:
    return base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)
