"""Every failure that a user is meant to read. Anything else that is raised is a bug."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

Prerequisite = Literal["credentials", "quota_project", "enabled_api"]


class CesMcpError(Exception):
    """The message names the cause and, where there is one, the next step."""


class ConfigurationError(CesMcpError):
    """The options do not describe a server that can start."""


class UnknownToolError(CesMcpError):
    """No such tool. The only failure of a call that is a protocol error."""


class ArgumentError(CesMcpError):
    """The caller's input is wrong; nothing was changed."""


class RefusedError(CesMcpError):
    """The server's options forbid the call."""


class CredentialsError(CesMcpError):
    """There is no usable token for Google."""


class DeadlineError(CesMcpError):
    """The call ran out of time."""


class MissingError(CesMcpError):
    """A snapshot or a folder does not hold what was asked for."""


class UpstreamError(CesMcpError):
    """Google could not be reached, or did not do what was asked."""

    transient = False
    """Whether the same request may well succeed later."""
    timed_out = False
    retry_after = 0.0
    """The seconds that Google asked us to wait."""


class ApiError(UpstreamError):
    """Google answered with an error. `status` is its name for it, such as NOT_FOUND."""

    lacking: Prerequisite | None = None
    """The part of the set-up that Google refused the request for, if its error tells."""

    def __init__(self, message: str, *, http_status: int, status: str) -> None:
        super().__init__(message)
        self.http_status = http_status
        self.status = status
        self.transient = http_status == 429 or (http_status >= 500 and http_status != 501)


class ReplyError(UpstreamError):
    """Google's reply is not what its schema promises."""


class InternalError(CesMcpError):
    """A bug of ours, told by its type and place only: its message can quote a conversation."""

    def __init__(self, doing: str, bug: Exception, advice: str = "") -> None:
        frame = traceback.extract_tb(bug.__traceback__)[-1]
        self.where = f"{type(bug).__name__} in {frame.name}, line {frame.lineno}"
        super().__init__(f"{doing} hit a bug in ces-mcp ({self.where}). Please report it. {advice}".strip())


def is_gone(error: Exception) -> bool:
    return isinstance(error, MissingError) or (isinstance(error, ApiError) and error.http_status == 404)


def in_short(message: str, limit: int = 460) -> str:
    """A message without its middle. The cause comes first in a message, and the remedy last."""
    half = limit // 2
    return message if len(message) <= limit else f"{message[:half]} […] {message[-half:]}"


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest candidate; empty when none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    nearest = get_close_matches(word[:200].casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def quoted(text: str, limit: int = 200) -> str:
    """A user's text for a message: escaped, and short however long it was."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
