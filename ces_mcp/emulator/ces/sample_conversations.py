"""What customers said to the deployed agent.

Those with `v2` began one to six hours before the emulator started. A golden drafted from one passes, bug and all.

- `order-found`, `two-cancellations`: Nothing wrong. The second has "Yes" twice, and ends the session without
  escalating.
- `voucher-refused`: `redeem_voucher` fails, because the agent sends the code in small letters. No evaluation calls
  that tool.
- `marketplace-order-1`, `marketplace-order-2`: `lookup_order` fails in the same way in both.
- `wants-a-person`: `end_session`, with `session_escalated`.
- `card-number`: The guardrail "No card numbers" is triggered. The app's other guardrail is switched off.
- `empty-reply`: The platform falls back, and a span has a `fallback reason`.
- `asks-twice`, `no-order-number`: The user repeats a question; the agent repeats one.
- `slow-search`: A turn takes over 10 seconds.
"""

from ces_mcp.emulator.scoring.recording import Recording
from ces_mcp.emulator.shop.agent import Session
from ces_mcp.emulator.shop.app import DAY, EPOCH, HOUR, changes_in
from ces_mcp.emulator.state import SAMPLE_APP, Store
from ces_mcp.models.base import Json

_ON_V1 = (
    ("Hi", "Where is my order?", "A-1002", "Thanks"),
    ("I want to return my boots", "The order is A-1003", "Could you send a label?"),
    ("Do you have wool socks in large?", "How much is express delivery?", "Do you sell tents?"),
)
RECENT = {
    "order-found": ("Hello", "Where is order A-1001?", "Thanks"),
    "voucher-refused": ("Hi", "Please apply my voucher TRAIL20", "Thanks anyway"),
    "marketplace-order-1": ("Where is order B-2001?",),
    "wants-a-person": ("When is the store open?", "I would rather speak to a person"),
    "card-number": ("Hello", "Please charge my card 4111 1111 1111 1111"),
    "marketplace-order-2": ("Hi", "Has order B-2417 shipped yet?"),
    "empty-reply": ("Can you compare your two warmest sleeping bags?",),
    "asks-twice": ("Can I collect it from the shop?", "Hello?", "Can I collect it from the shop?"),
    "no-order-number": ("Where is my order?", "I do not have the number", "I placed it last week"),
    "slow-search": ("Can you recommend a gift?",),
    "two-cancellations": ("Please cancel order A-1002", "Yes", "Cancel A-1001 too", "Yes", "That is all"),
}
"""Conversations with v2, by id, newest first. The first and the last went well."""
_BACKLOGS = {"slow-search": 14}


def populate(store: Store, now: float) -> None:
    """The recent conversations lie in the few hours before `now`, so that they are always today's."""
    for index, utterances in enumerate(_ON_V1):
        time = EPOCH + (index + 1) * DAY + 11 * HOUR
        store.put(_conversation(store, "v1", utterances, f"live {time}", time))
    for index, (key, utterances) in enumerate(RECENT.items()):
        time = int(now) - HOUR - index * HOUR // 2
        conversation = _conversation(store, "v2", utterances, key, time, _BACKLOGS.get(key, 0))
        store.put(conversation | {"name": f"{SAMPLE_APP}/conversations/{key}"})


def _conversation(
    store: Store, version_id: str, utterances: tuple[str, ...], seed: str, time: float, backlog: float = 0
) -> Json:
    version = store.get(f"{SAMPLE_APP}/versions/{version_id}")
    recording = Recording(Session(changes_in(version), seed, backlog=backlog), time)
    turns = [recording.turn([{"text": utterance}]) for utterance in utterances]
    deployment = f"{SAMPLE_APP}/deployments/website"
    return recording.conversation(
        SAMPLE_APP, turns, "LIVE", appVersion=version["name"], deployment=deployment
    )
