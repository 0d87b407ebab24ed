"""Pages of a list. A token holds the sort key of the last item sent, so it survives writes and restarts."""

import json
import re
import zlib
from base64 import urlsafe_b64encode
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import itemgetter

from ces_mcp.emulator.proto import decode_bytes, message
from ces_mcp.emulator.router import Call
from ces_mcp.emulator.state import State
from ces_mcp.emulator.status import invalid
from ces_mcp.models.base import Json, camel
from ces_mcp.models.times import chronological

PARAMETERS = ("pageSize", "pageToken")
Key = tuple[float, str]
Order = Callable[[Json], Key]
# Shorter lists are quick to sort again, and keeping them would push the long ones out.
_LONG_LIST = 200


@dataclass(frozen=True)
class PageSizes:
    default: int = 50
    maximum: int = 100


def by_name(item: Json) -> Key:
    return 0, item["name"]


def by_time(field: str, *, newest_first: bool = True) -> Order:
    def key(item: Json) -> Key:
        time = max(chronological(str(item.get(field) or item.get("createTime"))), 0)
        return -time if newest_first else time, item["name"]

    return key


def order_by(text: str, allowed: tuple[str, ...]) -> Order:
    """The first of `allowed` is the default. Past times come newest first unless `asc` follows."""
    field, _, direction = (text.strip() or allowed[0]).partition(" ")
    if field not in allowed or direction not in (("", "asc") if field == "name" else ("", "asc", "desc")):
        raise invalid(f"Invalid orderBy {text!r}: use one of {', '.join(allowed)}.")
    if field == "name":
        return by_name
    if field == "next_scheduled_execution":
        return by_time("nextScheduledExecutionTime", newest_first=direction == "desc")
    return by_time(camel(field), newest_first=direction != "asc")


def page(
    call: Call, field: str, items: Callable[[], Iterable[Json]], sizes: PageSizes, order: Order | None = None
) -> Json:
    """One page of `items`, under `field`. Without an order they keep their own.

    For a long list, `items` is called once, however often it is paged, until something is written.
    """
    size = _size(call, sizes)
    selection = sorted(pair for pair in call.query.multi_items() if not _varies(pair[0]))
    fingerprint = f"{zlib.crc32(ascii((call.name, selection)).encode()):08x}"
    after = _read_token(call.text("pageToken"), fingerprint)
    listing = _listing(call.state, f"{call.name} {selection}", items, order)
    start = 0 if after is None else bisect_right(listing, after, key=itemgetter(0))
    chosen = listing[start : start + size]
    token = _write_token(fingerprint, chosen[-1][0]) if start + size < len(listing) else ""
    return message(**{field: [item for _, item in chosen]}, nextPageToken=token)


def _listing(
    state: State, identity: str, items: Callable[[], Iterable[Json]], order: Order | None
) -> list[tuple[Key, Json]]:
    moment = state.store.revision, state.quirks.results_filter, state.quirks.changelog_order
    made_at, kept = state.listings.get(identity, (None, []))
    if made_at == moment:
        return kept
    keyed = ((order(item) if order else (index, ""), item) for index, item in enumerate(items()))
    listing = sorted(keyed, key=itemgetter(0))
    if len(listing) >= _LONG_LIST:
        state.listings[identity] = moment, listing
    return listing


def _varies(parameter: str) -> bool:
    """Whether it may change from one page to the next."""
    return parameter in (*PARAMETERS, "fields", "lastTenResults") or parameter.startswith("$")


def _size(call: Call, sizes: PageSizes) -> int:
    text = call.text("pageSize") or "0"
    if not re.fullmatch(r"[0-9]{1,10}", text):
        raise invalid(f"pageSize must be a whole number that is not negative, not {text!r}.")
    return min(int(text) or sizes.default, call.state.quirks.max_page_size or sizes.maximum)


def _write_token(fingerprint: str, key: Key) -> str:
    return urlsafe_b64encode(zlib.compress(json.dumps([fingerprint, *key]).encode())).decode().rstrip("=")


def _read_token(token: str, fingerprint: str) -> Key | None:
    if not token:
        return None
    try:
        owner, number, name = json.loads(zlib.decompress(decode_bytes(token)))
        key = float(number), str(name)
    except (ValueError, TypeError, zlib.error):
        raise invalid("The pageToken is not valid.") from None
    if owner != fingerprint:
        raise invalid("The pageToken belongs to a list with another parent, filter or order.")
    return key
