"""The tag with which a team says that it knows of a failure: `known-failure`, or `known-failure:2027-01-31`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime

TAG = "known-failure"
_WELL_FORMED = re.compile(rf"{TAG}(?:: ?(?P<day>\d{{4}}-\d\d-\d\d))?")


def last_day(tag: str) -> date | None:
    """The last day on which the tag excuses. None for any other tag, and for one whose date is no date."""
    if found := _WELL_FORMED.fullmatch(tag):
        with suppress(ValueError):
            return date.fromisoformat(found["day"]) if found["day"] else date.max
    return None


def excused_until(tags: Iterable[str]) -> date:
    return max(filter(None, map(last_day, tags)), default=date.min)


def is_excused(tags: Iterable[str]) -> bool:
    return excused_until(tags) >= datetime.now(UTC).date()


def known_failure_tags(tags: Iterable[str]) -> list[str]:
    """With those that have expired or cannot be read."""
    return [tag for tag in tags if tag.partition(":")[0] == TAG]
