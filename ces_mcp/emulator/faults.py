"""Failures on demand, for testing clients."""

import re
from dataclasses import dataclass, field, replace
from random import Random

from ces_mcp.emulator.status import RpcError, status_of
from ces_mcp.emulator.transports import Reply, Request


@dataclass(kw_only=True)
class Fault:
    """Which requests to strike, and how."""

    method: str = ""
    """Empty for any."""
    path: str = ""
    """A regular expression, searched for in the path."""
    times: int | None = None
    """How many requests to strike; None for no limit."""
    skip: int = 0
    """How many matching requests to let through first."""
    rate: float = 1.0
    seed: int = 0
    after_write: bool = False
    """Handle the request first, so that only its reply is lost."""

    status: int | None = None
    """Answer with this HTTP status and, unless `body` is given, Google's error body."""
    message: str = ""
    reason: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    """With `reason`, the error's ErrorInfo."""
    retry_after: float | str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | str | None = None
    content_type: str = "application/json"
    reset: bool = False
    """Drop the connection without a reply."""
    cut: bool = False
    """Drop the connection halfway through the reply's body."""
    stall: float = 0
    """Seconds to wait first. A client that leaves meanwhile gets nothing."""

    struck: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        if not (self.status or self.body is not None or self.reset or self.cut or self.stall):
            raise ValueError("A fault needs a status, body, reset, cut or stall.")
        self._pattern = re.compile(self.path)
        self._random = Random(self.seed)
        self._matched = 0

    def strikes(self, request: Request) -> bool:
        if self.method.upper() not in ("", request.method) or not self._pattern.search(request.path):
            return False
        self._matched += 1
        if self._matched <= self.skip or self.struck == self.times or self._random.random() >= self.rate:
            return False
        self.struck += 1
        return True

    def reply(self) -> Reply | None:
        """What replaces the real reply, if anything."""
        if self.body is not None:
            body = self.body.encode() if isinstance(self.body, str) else self.body
            reply = Reply(self.status or 200, body, self.content_type)
        elif self.status:
            message = self.message or "The emulator was told to fail this request."
            error = RpcError(status_of(self.status), message, reason=self.reason, metadata=self.metadata)
            reply = Reply.of(error.body(self.status), self.status)
        else:
            return None
        retry = {} if self.retry_after is None else {"retry-after": str(self.retry_after)}
        return replace(reply, extra_headers=self.headers | retry)
