"""--auth oidc: a JWT from one issuer, for this server, of a listed principal."""

from urllib.parse import urlsplit

import jwt

from ces_mcp.errors import quoted
from ces_mcp.models.base import Json
from ces_mcp.server.http.auth import Auth, bearer, challenge
from ces_mcp.server.http.guards import names_loopback
from ces_mcp.server.http.jwks import ALGORITHMS, SigningKeys
from ces_mcp.server.http.refusal import Headers, Refusal
from ces_mcp.server.http.settings import GOOGLE_ISSUER, IAP_ISSUER, METADATA_PATH, HttpSettings
from ces_mcp.session import Caller

IAP_HEADER = "x-goog-iap-jwt-assertion"
CLOCK_SKEW_SECONDS = 30

# We word these ourselves, because some of PyJWT's messages quote the token.
_PROBLEMS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "it has expired",
    jwt.ImmatureSignatureError: "it is not valid yet",
    jwt.InvalidAudienceError: "it was made for another audience",
    jwt.InvalidIssuerError: "it comes from another issuer",
    jwt.InvalidSignatureError: "its signature is wrong",
    jwt.InvalidAlgorithmError: f"it is not signed with {' or '.join(ALGORITHMS)}",
    jwt.InvalidKeyError: "it is not signed with a key of the issuer",
    jwt.MissingRequiredClaimError: "it lacks one of iss, aud, exp and sub",
}


class OidcAuth(Auth):
    def __init__(self, settings: HttpSettings, keys: SigningKeys | None = None) -> None:
        self._settings = settings
        self._issuer = settings.oidc_issuer
        self._keys = keys or SigningKeys(self._issuer, settings.oidc_jwks_url)
        self._allowed = {p if p.startswith("sub:") else p.lower() for p in settings.allow_principal}

    def metadata(self, headers: Headers) -> Json:
        return {
            "resource": self._resource(headers),
            "resource_name": "ces-mcp",
            "authorization_servers": [self._issuer],
            "bearer_methods_supported": ["header"],
        }

    async def admit(self, headers: Headers, address: str) -> Caller:
        behind_iap = self._issuer == IAP_ISSUER
        token = headers.get(IAP_HEADER) if behind_iap else bearer(headers.get("authorization", ""))
        if not token:
            how = (
                "Call through Identity-Aware Proxy." if behind_iap else "Send `Authorization: Bearer TOKEN`."
            )
            raise self._challenge(headers, f"A token from {self._issuer} is required. {how}", invalid=False)
        try:
            claims = await self._verify(token)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            problem = _PROBLEMS.get(type(error), "it is not a well-formed JWT")
            raise self._challenge(headers, f"The token was refused: {problem}.", invalid=True) from None
        name, *_ = principals = self._principals(claims)
        if self._allowed.isdisjoint(principals):
            raise Refusal(
                403,
                "principal",
                f"{quoted(name)} may not call this server. See --allow-principal.",
                caller=name,
            )
        return Caller("http", name)

    async def _verify(self, token: str) -> Json:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in ALGORITHMS:
            raise jwt.InvalidAlgorithmError
        if (key := await self._keys.find(header.get("kid"))) is None:
            raise jwt.InvalidKeyError
        return jwt.decode(
            token,
            key,
            algorithms=[key.algorithm_name],
            audience=self._settings.audiences,
            # Google writes its name in both ways.
            issuer=[self._issuer, *(["accounts.google.com"] if self._issuer == GOOGLE_ISSUER else [])],
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["iss", "aud", "exp", "sub"]},
        )

    def _principals(self, claims: Json) -> list[str]:
        """Lists every entry of --allow-principal that would admit this token, the most readable first."""
        subject, email = f"sub:{claims['sub']}", claims.get("email")
        # IAP signs only addresses that it has verified, and does not say so.
        verified = claims.get("email_verified") in (True, "true") or self._issuer == IAP_ISSUER
        # The address must be ASCII, because the lower case of some other letters is an ASCII one.
        if not (
            verified and isinstance(email, str) and email.isascii() and "@" in email and ":" not in email
        ):
            return [subject]
        # Anyone can open a Google account with an address that they once had; `hd` proves membership.
        domain = claims.get("hd") if self._issuer in (GOOGLE_ISSUER, IAP_ISSUER) else email.rpartition("@")[2]
        return [email.lower(), subject, *([f"domain:{domain}".lower()] if domain else [])]

    def _resource(self, headers: Headers) -> str:
        host = headers["host"]
        return self._settings.public_url or f"{'http' if names_loopback(host) else 'https'}://{host}/mcp"

    def _challenge(self, headers: Headers, message: str, *, invalid: bool) -> Refusal:
        resource = urlsplit(self._resource(headers))
        metadata_url = f"{resource.scheme}://{resource.netloc}{METADATA_PATH}{resource.path.rstrip('/')}"
        return challenge(message, invalid=invalid, resource_metadata=metadata_url)
