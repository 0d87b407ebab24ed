"""Finding and reading an app's recorded conversations. They hold customers' words, so none is ever cached."""

from contextlib import aclosing
from datetime import UTC, datetime
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.judges import specified
from ces_mcp.domain.results.conversation import Conversation
from ces_mcp.models import ces
from ces_mcp.models.times import chronological
from ces_mcp.sources.source import Source
from ces_mcp.sources.stores import PAGE_SIZE

MAX_LISTED = 5000
_LISTED_FIELDS = "name,source,startTime,endTime,turnCount"
# The bytes of audio and images are left out: with them a conversation often exceeds 4 MB.
_FIELDS = (
    "startTime,entryAgent,inputTypes,channelType,turns(userIntendedText,rootSpan,messages(role,eventTime,"
    "chunks(text,transcript,toolCall,toolResponse,agentTransfer,updatedVariables,payload,image(mimeType))))"
)


class NewestConversations(NamedTuple):
    newest: list[ces.Conversation]
    """Without their turns."""
    has_more: bool


async def newest_conversations(
    source: Source, since: datetime, contains: str, sources: list[str], limit: int
) -> NewestConversations:
    """Google states no order and takes none, so a list is left early only while it comes newest first."""
    terms = [f'start_time > "{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"']
    if contains:
        literal = contains.replace("\\", "\\\\").replace('"', '\\"')
        terms.append(f'ces_transcript.search("{literal}")')
    found: dict[str, ces.Conversation] = {}
    seen, previous, is_newest_first, is_cut = 0, float("inf"), True, False
    clock = source.journal.clock
    time_to_keep = clock.remaining / 2
    listed = source.items(names.CONVERSATION, _LISTED_FIELDS, filter=" AND ".join(terms), sources=sources)
    async with aclosing(listed):
        async for item in listed:
            # Should Google ignore the mask, the turns are dropped here.
            own = {key: value for key, value in item.items() if key in _LISTED_FIELDS.split(",")}
            each = parse(ces.Conversation, own)
            started = chronological(each.start_time)
            seen, previous, is_newest_first = seen + 1, started, is_newest_first and started <= previous
            is_recent = started >= since.timestamp() or not each.start_time
            if is_recent and specified(each.source) in ("", *sources):
                found[each.name] = each
            if is_newest_first and len(found) > limit and seen >= PAGE_SIZE:
                break
            if is_cut := seen >= MAX_LISTED or (seen > limit and clock.remaining < time_to_keep):
                source.journal.warn(
                    f"Only the first {seen:,} conversations were listed, and they may not be the newest. "
                    "Ask for a shorter period."
                )
                break
    newest = sorted(found.values(), key=lambda each: -chronological(each.start_time))
    return NewestConversations(newest[:limit], len(newest) > limit or is_cut)


async def read_conversation(source: Source, name: str, *, keep: bool = False) -> Conversation:
    """With `keep`, the rest of this question need not read it again."""
    item = await source.get(names.CONVERSATION, name, _FIELDS)
    if keep:
        source.read_ahead[name] = item
    return Conversation.of(parse(ces.Conversation, item), await source.lookup.names_in_results())
