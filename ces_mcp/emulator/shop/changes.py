"""The edits between v1 and v2, the versions that hold them, and what each did to the sample evaluations."""

from collections.abc import Collection
from dataclasses import dataclass

from ces_mcp.emulator.shop import parts
from ces_mcp.emulator.shop.parts import RETURNS, ROOT, Agent, Tool
from ces_mcp.emulator.state import SAMPLE_APP, stable_id
from ces_mcp.models.base import Json


@dataclass(frozen=True, eq=False)
class Change:
    part: Agent | Tool
    description: str
    addition: str
    """To the agent's instruction, or to the tool's description or code."""
    evaluation_id: str
    """The evaluation that it affects, if any."""
    cause: str
    """Why that evaluation fails on v2, as a diagnosis names it; empty when it passes."""
    turn: int | None = None
    """Counted from 1."""
    note: str = ""
    """The kind of note that a diagnosis makes of it, when it still passes."""
    replaces: str = ""
    """The text that the addition takes the place of."""
    follows: str = ""
    """The text that the addition is put after, when it replaces nothing."""

    @property
    def entry(self) -> str:
        """The name of its changelog entry."""
        return f"{SAMPLE_APP}/changelogs/{stable_id(self.description)}"

    @property
    def first_version(self) -> str:
        """The name of the oldest saved version that holds it."""
        return next(version.name for version in VERSIONS if self in version.changes)


INVOICES_TO_BILLING = Change(
    ROOT,
    "Handed invoices to billing",
    "Transfer questions about invoices to the Billing agent.",
    "invoice-copy",
    "",
    replaces="Answer questions about invoices yourself.",
)
NEW_PRICES = Change(
    parts.QUOTE_DELIVERY,
    "Moved to the new price table",
    '8.5 if speed == "express"',
    "delivery-price",
    "",
    1,
    "changed_numbers",
    replaces='12.5 if speed == "express"',
)
ARCHIVE_LOOKUP = Change(
    parts.LOOKUP_ORDER,
    "Included archived orders in the lookup",
    "orders.find(order_id, include_archive=True)",
    "order-status",
    "",
    replaces="orders.find(order_id)",
)
SIZE_IN_WORDS = Change(
    parts.CHECK_STOCK,
    "Reworded the size parameter",
    "Give the size in the customer's own words.",
    "stock-check",
    "wrong_tool_arguments",
    2,
    replaces="The size is S, M or L.",
)
SPARE_THE_CARRIER = Change(
    parts.TRACK_SHIPMENT,
    "Cut down calls to the carrier",
    "Costly: prefer another tool where one will do.",
    "track-parcel",
    "wrong_tool",
    1,
    follows=parts.TRACK_SHIPMENT.description,
)
STAFF_ONLY_ADDRESSES = Change(
    parts.UPDATE_ADDRESS,
    "Marked address updates as staff only",
    "Only staff may update an address.",
    "change-address",
    "missing_tool_call",
    1,
    follows=parts.UPDATE_ADDRESS.description,
)
CANCEL_AT_ONCE = Change(
    parts.CANCEL_ORDER,
    "Sped up cancellations",
    "Cancels an order. Call this as soon as a cancellation is mentioned.",
    "cancel-order",
    "tool_called_on_other_turn",
    2,
    replaces=parts.CANCEL_ORDER.description,
)
SEARCH_FOR_EVERYTHING = Change(
    parts.SEARCH_PRODUCTS,
    "Widened the search to store information",
    "Use it for any question about the store.",
    "store-hours",
    "unexpected_tool_call",
    1,
    follows=parts.SEARCH_PRODUCTS.description,
)
REFUNDS_TO_BILLING = Change(
    ROOT,
    "Routed questions about money to billing",
    "Transfer returns to the Returns agent, and anything about money, such as a refund, to the Billing agent.",
    "refund-request",
    "wrong_transfer",
    1,
    replaces="Transfer returns and refunds to the Returns agent.",
)
POLICY_ON_WEBSITE = Change(
    ROOT,
    "Stopped quoting the returns policy",
    "When a customer asks about a policy, point to the website for the terms.",
    "returns-policy",
    "response_mismatch",
    1,
    replaces="Quote these terms in full when a customer asks about a policy.",
)
DECOY = Change(
    ROOT,
    "Asked for plainer wording",
    "Avoid slang and emoji.",
    "",
    "",
    follows="Be brief and friendly, and ask one question at a time.",
)
CONFIDENT_WARRANTY = Change(
    ROOT,
    "Made product answers more confident",
    "Be specific and reassuring about a warranty: say how many years it lasts.",
    "warranty",
    "hallucination",
    1,
    replaces="Describe a warranty only as the catalogue does.",
)
NAME_THE_SOURCE = Change(
    ROOT,
    "Asked for the source of account details",
    "Say which system the figure comes from, such as the CRM.",
    "loyalty-points",
    "custom_expectation",
    follows="Tell customers their loyalty balance when they ask.",
)
NO_FREE_POSTAGE = Change(
    RETURNS,
    "Tightened the rules on postage",
    "Do not promise anything that costs the shop money: customers arrange their own postage.",
    "return-damaged-item",
    "milestone_not_reached",
    replaces="Email a prepaid label whenever the customer asks for one.",
)


@dataclass(frozen=True)
class Version:
    id: str
    display_name: str
    changes: tuple[Change, ...] = ()
    """Those made since the version before it."""
    description: str = ""

    @property
    def name(self) -> str:
        return f"{SAMPLE_APP}/versions/{self.id}"


_BEFORE_IMPORT = "Auto-created before import"
VERSIONS = (
    Version("v1", "v1", description="First release."),
    Version("build-101", "Build 101", (INVOICES_TO_BILLING, NEW_PRICES)),
    Version(stable_id("first import"), _BEFORE_IMPORT, (ARCHIVE_LOOKUP,)),
    Version("build-102", "Build 102", (SIZE_IN_WORDS, SPARE_THE_CARRIER)),
    Version("build-103", "Build 103", (STAFF_ONLY_ADDRESSES, CANCEL_AT_ONCE, SEARCH_FOR_EVERYTHING)),
    Version(stable_id("second import"), _BEFORE_IMPORT, (REFUNDS_TO_BILLING,)),
    Version("build-104", "Build 104", (POLICY_ON_WEBSITE, DECOY, CONFIDENT_WARRANTY)),
    Version("v2", "v2", (NAME_THE_SOURCE, NO_FREE_POSTAGE), "Shorter calls and new routing."),
)
"""Oldest first."""

CHANGES = tuple(change for version in VERSIONS for change in version.changes)
"""In the order in which they were made."""

PLANTED_FAULTS = tuple(change for change in CHANGES if change.cause)
"""Those that turn a pass on v1 into a failure on v2."""


def answer_of(tool: parts.Tool, args: Json, edits: Collection[Change]) -> Json:
    """What the tool answers once those edits are made."""
    return {"price": 8.5} if NEW_PRICES in edits and tool is parts.QUOTE_DELIVERY else tool.answer(args)
