"""Protobuf's JSON forms of instants and durations."""

import re
from datetime import UTC, datetime, timedelta

END_OF_TIME = "9999-01-01T00:00:00Z"

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_SPAN = re.compile(r"([0-9]{1,6}) ?([mhdw])")
_DURATION = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,9})?s")


def seconds(duration: str) -> float | None:
    """1.5 for "1.5s"; None when it is absent or not a duration."""
    return float(duration[:-1]) if _DURATION.fullmatch(duration) else None


def instant(timestamp: str) -> datetime | None:
    """None when it is absent, or is not a time with a zone."""
    try:
        parsed = datetime.fromisoformat(timestamp)
    except ValueError:
        return None
    return parsed if parsed.tzinfo else None


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


def chronological(timestamp: str) -> float:
    """A sort key, unknown times first. The text will not do: it has 0, 3, 6 or 9 decimals."""
    parsed = instant(timestamp)
    return parsed.timestamp() if parsed else float("-inf")


def moment_of(text: str) -> datetime | None:
    """A date, a time (UTC unless it says), or a span back from now such as 90d. None if it is none of them."""
    try:
        if span := _SPAN.fullmatch(text.strip().lower()):
            return datetime.now(UTC) - timedelta(**{_UNITS[span[2]]: int(span[1])})
        moment = datetime.fromisoformat(text.strip())
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
