"""Who is calling: one class for each --auth mode, with oidc in its own module."""

import hashlib
import hmac
import logging
import re
from abc import ABC, abstractmethod
from base64 import urlsafe_b64decode
from contextlib import suppress

from pydantic_core import from_json

from ces_mcp.api.credentials import AccessToken
from ces_mcp.errors import ConfigurationError
from ces_mcp.models.base import Json
from ces_mcp.server.http.refusal import Headers, Refusal
from ces_mcp.server.http.settings import HttpSettings
from ces_mcp.session import Caller

logger = logging.getLogger(__name__)

STRONG_KEY_CHARS = 16
MAX_TOKEN_CHARS = 16_384
_TOKEN = re.compile(rf"[!-~]{{1,{MAX_TOKEN_CHARS}}}")
_PROJECT = re.compile(r"[a-zA-Z0-9.:-]{0,100}")


class Auth(ABC):
    @abstractmethod
    async def admit(self, headers: Headers, address: str) -> Caller:
        """Raises Refusal."""

    def metadata(self, headers: Headers) -> Json | None:
        """The protected-resource metadata of RFC 9728, where there is an issuer to name."""
        return None


def bearer(value: str) -> str:
    """The token of an Authorization header; empty if there is none."""
    scheme, _, token = value.partition(" ")
    token = token.strip()
    return token if scheme.lower() == "bearer" and _TOKEN.fullmatch(token) else ""


def challenge(message: str, *, invalid: bool, **parameters: str) -> Refusal:
    """RFC 6750 gives no error code to a request that had no token."""
    parameters = {"realm": "ces-mcp", **({"error": "invalid_token"} if invalid else {}), **parameters}
    header = "Bearer " + ", ".join(f'{name}="{value}"' for name, value in parameters.items())
    return Refusal(401, "invalid_token" if invalid else "no_token", message, {"www-authenticate": header})


class NoAuth(Auth):
    async def admit(self, headers: Headers, address: str) -> Caller:
        return Caller("http")


class KeyAuth(Auth):
    """Each key is a caller, named by its place in the list so that the log reveals nothing of it."""

    def __init__(self, settings: HttpSettings) -> None:
        keys = _read_keys(settings)
        if min(map(len, keys)) < STRONG_KEY_CHARS:
            logger.warning("A key is short enough to guess. `openssl rand -hex 32` makes a strong one.")
        self._digests = [_digest(key) for key in keys]

    async def admit(self, headers: Headers, address: str) -> Caller:
        if not (key := bearer(headers.get("authorization", ""))):
            raise challenge("Send this server's key as `Authorization: Bearer KEY`.", invalid=False)
        # Digests have one length, and every one is compared: the time taken says nothing about a key.
        digest = _digest(key)
        matches = [hmac.compare_digest(digest, known) for known in self._digests]
        if not any(matches):
            raise challenge("That is not this server's key.", invalid=True)
        return Caller("http", f"key-{matches.index(True) + 1}")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _read_keys(settings: HttpSettings) -> list[str]:
    source, text = "CES_MCP_API_KEY", settings.api_key.get_secret_value() if settings.api_key else ""
    if settings.api_key_file:
        source = f"--api-key-file {settings.api_key_file}"
        try:
            text = settings.api_key_file.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise ConfigurationError(f"{source}: {error.strerror}.") from None
    keys = [line.strip() for line in text.splitlines() if line.strip()]
    if not keys or not all(map(_TOKEN.fullmatch, keys)):
        raise ConfigurationError(f"{source}: give one key a line, each one word of printable ASCII.")
    return keys


class PlatformAuth(Auth):
    """Something in front has admitted the caller. The name is only for the log and the rate limit."""

    def __init__(self, settings: HttpSettings) -> None:
        self._header = settings.caller_header.lower()

    async def admit(self, headers: Headers, address: str) -> Caller:
        name = headers.get(self._header) if self._header else _cloud_run_caller(headers)
        return Caller("http", (name or address)[:200])


def _cloud_run_caller(headers: Headers) -> str:
    # Given both headers, Cloud Run checks only the first.
    token = bearer(headers.get("x-serverless-authorization") or headers.get("authorization", ""))
    with suppress(ValueError, IndexError):
        match from_json(urlsafe_b64decode(token.split(".")[1] + "==")):
            case {"email": str(name)} | {"sub": str(name)}:
                return name
    return ""


class GoogleAuth(Auth):
    """Google judges the token. Every caller brings credentials, so the server's own are never reached."""

    async def admit(self, headers: Headers, address: str) -> Caller:
        if not (token := bearer(headers.get("authorization", ""))):
            raise challenge(
                "Send your Google access token (`gcloud auth print-access-token`) as "
                "`Authorization: Bearer TOKEN`.",
                invalid=False,
            )
        quota_project = headers.get("x-goog-user-project", "")
        if not _PROJECT.fullmatch(quota_project):
            raise Refusal(400, "quota_project", "x-goog-user-project must be a project's id or number.")
        credentials = AccessToken(token, quota_project)
        return Caller("http", f"token-{credentials.identity[:16]}", credentials)
