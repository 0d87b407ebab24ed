"""The shop's agents and tools, and what its tools answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ces_mcp.emulator.state import SAMPLE_APP
from ces_mcp.models.base import Json

SAMPLE_TOOL_TESTS = Path(__file__).with_name("tool_tests")
MODEL = "sample-model"
GUARDRAIL = f"{SAMPLE_APP}/guardrails/card-numbers"
GUARDRAIL_NAME = "No card numbers"
GUARDRAIL_REPLY = "Please do not share card numbers here."
CARD_NUMBER = "([0-9]{4}[ -]?){4}"
TOOLSET = f"{SAMPLE_APP}/toolsets/customer-records"
TOOLSET_NAME = "customer_records"
POLICY = "The store opens from 9 to 18, Monday to Saturday. Unused items can be returned within 30 days."

_ROOT_INSTRUCTION = f"""\
# Role
You answer the customers of an outdoor shop, in chat and by phone.
Be brief and friendly, and ask one question at a time.

# The shop
{POLICY}
Quote these terms in full when a customer asks about a policy.

# Orders
Ask for the order number if you do not have it, and remember it for the rest of the conversation.
Look the order up before you say anything about it.
Give delivery times in days, never as a date.
Ask the customer to wait while you fetch a price.

# Products
Check the stock before you say that we have something.
Recommend one product at a time, with its price.
Describe a warranty only as the catalogue does.

# Accounts
Tell customers their loyalty balance when they ask.
Apply a voucher as soon as the customer gives its code.
Never ask for a card number.

# Handing over
Transfer returns and refunds to the Returns agent.
Answer questions about invoices yourself.
If the customer asks for a person, say that a colleague will take over, and end the session as escalated."""

_RETURNS_INSTRUCTION = """\
# Role
You look after customers who want to send something back.
Apologise once if the item was damaged, then get on with the return.

# Steps
Ask for the order number if you do not have it.
Open a return for the order, and read its number back.
Email a prepaid label whenever the customer asks for one.

# Limits
Do not estimate when the money will arrive.
Do not ask for photographs."""

_BILLING_INSTRUCTION = """\
# Role
You answer questions about invoices and payments.

# Steps
For a copy of an invoice, point to the billing page of the customer's account.
Ask for the order number before you discuss a charge.

# Limits
You cannot move money or change an order. Say so if you are asked to.
Never ask for a card number."""


@dataclass(frozen=True)
class Agent:
    id: str
    display_name: str
    instruction: str
    callback: str
    """The description of the callback that runs before it."""

    @property
    def name(self) -> str:
        return f"{SAMPLE_APP}/agents/{self.id}"


ROOT = Agent("shop-assistant", "Shop assistant", _ROOT_INSTRUCTION, "Loads the customer's profile")
RETURNS = Agent(
    "returns-agent",
    "Returns agent",
    _RETURNS_INSTRUCTION,
    "Loads the returns that the customer already has open, so that the agent does not open a second one "
    "for the same order",
)
BILLING = Agent("billing-agent", "Billing agent", _BILLING_INSTRUCTION, "Loads recent invoices")
AGENTS = (ROOT, RETURNS, BILLING)


@dataclass(frozen=True)
class Tool:
    function: str
    """The name of its Python function, or its operation's id."""
    description: str
    parameters: tuple[str, ...]
    answer: Callable[[Json], Json]
    seconds: float = 0.15
    agent: Agent = ROOT
    in_toolset: bool = False
    body: str = "return backend.call(locals())"
    """Of its Python function. It is shown, and never run."""

    @property
    def display_name(self) -> str:
        return f"{TOOLSET_NAME}_{self.function}" if self.in_toolset else self.function

    @property
    def name(self) -> str:
        """Of the resource that defines it. A system tool has a name and no resource."""
        if self.in_toolset:
            return TOOLSET
        tool_id = self.function if self is END_SESSION else self.function.replace("_", "-")
        return f"{SAMPLE_APP}/tools/{tool_id}"

    @property
    def reference(self) -> Json:
        """How a call or a response names it."""
        if self.in_toolset:
            return {"toolsetTool": {"toolset": TOOLSET, "toolId": self.function}}
        return {"tool": self.name}


_ORDERS: dict[str, Json] = {
    "A-1001": {"status": "shipped", "days_to_delivery": 2},
    "A-1002": {"status": "packed", "days_to_delivery": 4},
    "A-1003": {"status": "delivered", "days_to_delivery": 0},
}
STOCK = {"trail jacket": 7, "hiking boots": 0, "wool socks": 42}


def _failure(reason: str) -> Json:
    """A Python tool reports its own failure as an ordinary response."""
    return {"result": {"status": "error", "error_message": reason}}


def _order(args: Json) -> Json:
    if args["order_id"].startswith("B-"):
        return _failure("The marketplace did not answer in time.")
    return _ORDERS.get(args["order_id"], {"error": "order not found"})


def _for_order(**answer: object) -> Callable[[Json], Json]:
    return lambda args: dict(answer) if args["order_id"] in _ORDERS else _order(args)


def _search(args: Json) -> Json:
    if args["query"] == "jacket warranty":
        return {"product": "trail jacket", "warranty": "faults in materials and stitching"}
    return {"product": "wool socks", "price": 14}


def _voucher(args: Json) -> Json:
    return {"result": {"status": "applied"}} if args["code"].isupper() else _failure("Unknown voucher code.")


LOOKUP_ORDER = Tool(
    "lookup_order",
    "Finds an order by its number.",
    ("order_id",),
    _order,
    0.18,
    body="return orders.find(order_id)",
)
TRACK_SHIPMENT = Tool("track_shipment", "Asks the carrier where a parcel is.", ("order_id",), _order, 0.4)
CANCEL_ORDER = Tool(
    "cancel_order", "Cancels an order, once the customer confirms.", ("order_id",), _for_order(cancelled=True)
)
CHECK_STOCK = Tool(
    "check_stock",
    "Counts a product in stock. The size is S, M or L.",
    ("product", "size"),
    lambda args: {"in_stock": STOCK[args["product"]]},
)
SEARCH_PRODUCTS = Tool("search_products", "Searches the catalogue.", ("query",), _search, 0.3)
QUOTE_DELIVERY = Tool(
    "quote_delivery",
    "Prices a delivery.",
    ("speed",),
    lambda _: {"price": 12.5},
    body='return {"price": 12.5 if speed == "express" else 4.0}',
)
REDEEM_VOUCHER = Tool("redeem_voucher", "Applies a voucher to the next order.", ("code",), _voucher)
CREATE_RETURN = Tool(
    "create_return", "Opens a return.", ("order_id",), _for_order(return_id="R-2040"), 0.25, RETURNS
)
SEND_LABEL = Tool(
    "send_return_label", "Emails a prepaid label.", ("order_id",), _for_order(sent=True), 0.2, RETURNS
)
UPDATE_ADDRESS = Tool(
    "update_address",
    "Changes where an order goes.",
    ("order_id", "address"),
    _for_order(updated=True),
    in_toolset=True,
)
GET_POINTS = Tool(
    "get_loyalty_points", "Reads the customer's points.", (), lambda _: {"points": 240}, in_toolset=True
)
TOOLS = (
    *(LOOKUP_ORDER, TRACK_SHIPMENT, CANCEL_ORDER, CHECK_STOCK, SEARCH_PRODUCTS, QUOTE_DELIVERY),
    *(REDEEM_VOUCHER, CREATE_RETURN, SEND_LABEL, UPDATE_ADDRESS, GET_POINTS),
)
END_SESSION = Tool(
    "end_session", "Ends the session.", ("reason", "session_escalated"), lambda _: {"result": "ended"}, 0.001
)
