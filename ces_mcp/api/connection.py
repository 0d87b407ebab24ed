"""HTTP requests, with no retries and no knowledge of Google."""

import asyncio
from http.cookiejar import CookieJar, DefaultCookiePolicy

import anyio
import httpx

from ces_mcp.api.request import HttpOutcome
from ces_mcp.errors import ConfigurationError
from ces_mcp.version import __version__

MAX_REPLY_BYTES = 64 * 2**20
MAX_CONNECTIONS = 32
CONNECT_TIMEOUT = 10

# Google compresses only for user agents that mention gzip.
_HEADERS = {"user-agent": f"ces-mcp/{__version__} (gzip)", "accept-encoding": "gzip"}


class Connection:
    def __init__(self, transport: httpx.AsyncBaseTransport | None) -> None:
        self._client = _new_client(transport)
        self._slots = asyncio.Semaphore(MAX_CONNECTIONS)

    async def exchange(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None, timeout: float
    ) -> HttpOutcome:
        """`timeout` covers everything, from the wait for a free connection to the reply's last byte."""
        if self._client.is_closed:
            raise ConfigurationError("The client is closed. Use it within its `async with` block.")
        status, started = 0, False
        try:
            # httpx cleans up after anyio's cancellation. asyncio.timeout would strand connections in its pool.
            with anyio.fail_after(timeout):
                async with self._slots:
                    started = True
                    async with self._client.stream(method, url, headers=headers, content=body) as response:
                        status = response.status_code
                        return await _read(response)
        except TimeoutError:
            fault = f"{httpx.URL(url).host}: no answer within {timeout:.3g} seconds"
            return HttpOutcome(status, fault=fault, timed_out=True, sent=started)
        except httpx.RequestError as error:
            fault = f"{httpx.URL(url).host}: {type(error).__name__} {error}".strip()
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
            return HttpOutcome(status, fault=fault, sent=not unsent)

    async def aclose(self) -> None:
        await self._client.aclose()


def _new_client(transport: httpx.AsyncBaseTransport | None) -> httpx.AsyncClient:
    try:
        return httpx.AsyncClient(
            transport=transport,
            headers=_HEADERS,
            # All callers share the client, so it keeps no cookie.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            # A redirect would take the token along, and a proxy could read it in a plain-http request.
            follow_redirects=False,
            mounts={"http://": None},
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
            # The semaphore is the bound. A cancelled task can strand a connection, and must not use up a limit.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=MAX_CONNECTIONS),
        )
    except (OSError, ValueError, httpx.InvalidURL) as error:
        # Only the error's type is shown, because its message can quote a proxy's password.
        raise ConfigurationError(
            f"No connection can be made ({type(error).__name__}). Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, "
            "NO_PROXY and SSL_CERT_FILE."
        ) from None


async def _read(response: httpx.Response) -> HttpOutcome:
    chunks, size = [], 0
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            return HttpOutcome(response.status_code, oversize=f"more than {MAX_REPLY_BYTES // 2**20} MiB")
        chunks.append(chunk)
    return HttpOutcome(response.status_code, b"".join(chunks), response.headers.get("retry-after", ""))
