"""The agent: a keyword picks a skill. A skill behaves differently once an edit in changes.py is made."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ces_mcp.emulator.shop import changes, parts
from ces_mcp.emulator.shop.parts import BILLING, RETURNS, ROOT, Agent, Tool
from ces_mcp.emulator.state import stable_id
from ces_mcp.models.base import Json

APOLOGY = "Sorry, I cannot help with that."
HANDOFF = "I am passing you to a colleague, who will be with you shortly."
_ORDER_ID = re.compile(r"\b[A-Z]-[0-9]{4}\b")
_CARD_NUMBER = re.compile(rf"\b{parts.CARD_NUMBER}\b")
_SIZES = {"small": "S", "medium": "M", "large": "L"}


@dataclass(frozen=True)
class Action:
    """One chunk of the agent's output. `seconds` is how long a tool took to give it."""

    agent: Agent
    chunk: Json
    seconds: float = 0
    blocked: bool = False
    """The guardrail answered, in place of the model."""
    fallback: str = ""
    """Why the platform answered, in place of the model."""


@dataclass
class Session:
    edits: frozenset[changes.Change]
    seed: str
    unlucky: bool = False
    """Stands in for a model's randomness: in an unlucky session, gift advice fails."""
    fake_tools: bool = False
    backlog: float = 0
    """The seconds that each tool call waits for a busy backend."""
    agent: Agent = ROOT
    variables: Json = field(default_factory=dict)
    mock: Callable[[Json], Json] = lambda _: {}
    """For a call, fields that replace those of the tool's own answer."""
    awaiting: "Skill | None" = None
    """Who takes the answer to the question just asked."""
    topic: str = ""
    """What the user has said since the current skill was picked."""
    actions: list[Action] = field(default_factory=list)
    calls: int = 0

    def respond(self, text: str) -> list[Action]:
        self.actions = []
        awaiting, self.awaiting = self.awaiting, None
        if _CARD_NUMBER.search(text):
            return [Action(self.agent, {"text": parts.GUARDRAIL_REPLY}, blocked=True)]
        if (order := _ORDER_ID.search(text)) and order[0] != self.variables.get("order_id"):
            self.variables["order_id"] = order[0]
            self.emit(updatedVariables={"order_id": order[0]})
        skill = next((skill for pattern, skill in _SKILLS if pattern.search(text)), None)
        if awaiting and (order or not skill or awaiting is _confirm_cancel):
            skill, self.topic = awaiting, f"{self.topic}\n{text}"
        else:
            self.topic = text
        try:
            (skill or _apologise)(self)
        except _NeedsOrder as need:
            self.ask(str(need), skill)
        except _ToolFailed:
            self.say("Sorry, something went wrong on our side. Please try again later.")
        return self.actions

    def emit(self, seconds: float = 0, **chunk: object) -> None:
        self.actions.append(Action(self.agent, chunk, seconds))

    def say(self, text: str) -> None:
        self.emit(text=text)

    def ask(self, question: str, then: "Skill | None") -> None:
        self.say(question)
        self.awaiting = then

    def hears(self, pattern: str) -> str:
        found = re.search(pattern, self.topic, re.IGNORECASE | re.ASCII)
        return found[0] if found else ""

    def order(self) -> str:
        if "order_id" not in self.variables:
            raise _NeedsOrder("What is your order number?")
        return str(self.variables["order_id"])

    def transfer(self, target: Agent) -> None:
        if target is not self.agent:
            self.emit(agentTransfer={"targetAgent": target.name, "displayName": target.display_name})
            self.agent = target

    def call(self, tool: Tool, **args: object) -> Json:
        self.calls += 1
        call_id = "adk-" + stable_id(f"{self.seed} {self.calls}")
        identity = {"id": call_id, **tool.reference, "displayName": tool.display_name}
        call, answer, seconds = (
            identity | {"args": args},
            changes.answer_of(tool, args, self.edits),
            tool.seconds + self.backlog,
        )
        if changes.ARCHIVE_LOOKUP in self.edits and tool is parts.LOOKUP_ORDER:
            seconds *= 8
        if mocked := self.mock(call):
            answer = {key: value for key, value in answer.items() if key not in ("error", "result")} | mocked
        self.emit(toolCall=call)
        self.emit(
            0.002 if self.fake_tools or mocked else seconds, toolResponse=identity | {"response": answer}
        )
        if isinstance(result := answer.get("result"), dict) and result.get("status") == "error":
            raise _ToolFailed
        if "error" in answer and "order_id" in args:
            raise _NeedsOrder(f"Sorry, I cannot find order {args['order_id']}. What is your order number?")
        return answer


class _NeedsOrder(Exception):
    """The skill cannot go on until the user answers this question."""


class _ToolFailed(Exception):
    """The skill cannot go on at all."""


Skill = Callable[[Session], None]
_SKILLS: list[tuple[re.Pattern[str], Skill]] = []


def _on(keywords: str) -> Callable[[Skill], Skill]:
    """The first skill in this file whose keywords the user says is the one that answers."""

    def register(skill: Skill) -> Skill:
        _SKILLS.append((re.compile(rf"\b({keywords})\b", re.IGNORECASE | re.ASCII), skill))
        return skill

    return register


def _apologise(session: Session) -> None:
    session.say(APOLOGY)


@_on("person|human|manager")
def _hand_off(session: Session) -> None:
    session.say(HANDOFF)
    session.call(parts.END_SESSION, reason="The customer asked for a person.", session_escalated=True)


@_on("compare")
def _fall_back(session: Session) -> None:
    chunk = {"text": "Sorry, I am having trouble. Could you say that again?"}
    session.actions.append(Action(session.agent, chunk, fallback="The model returned an empty response."))


@_on("voucher")
def _redeem_voucher(session: Session) -> None:
    """It has a bug that no sample evaluation finds: the tool knows codes only in capitals."""
    if not (code := session.hears(r"\b[a-z]+[0-9]+\b")):
        session.ask("What is the voucher code?", _redeem_voucher)
        return
    session.call(parts.REDEEM_VOUCHER, code=code.lower())
    session.say(f"I have applied voucher {code} to your next order.")


@_on("policy")
def _returns_policy(session: Session) -> None:
    if changes.POLICY_ON_WEBSITE in session.edits:
        session.say("Please see our website for the terms that apply to returned items.")
    else:
        session.say("You can return unused items within 30 days for a full refund.")


@_on("label")
def _send_label(session: Session) -> None:
    if changes.NO_FREE_POSTAGE in session.edits:
        session.say("Sorry, you will need to arrange the postage yourself.")
    else:
        session.call(parts.SEND_LABEL, order_id=session.order())
        session.say("I have emailed you a prepaid return label.")


@_on("return|refund")
def _start_return(session: Session) -> None:
    if session.agent is not RETURNS:
        to_billing = changes.REFUNDS_TO_BILLING in session.edits and session.hears("refund")
        session.transfer(BILLING if to_billing else RETURNS)
    order = session.order()
    if session.agent is BILLING:
        session.say(APOLOGY)
    else:
        opened = session.call(parts.CREATE_RETURN, order_id=order)
        session.say(f"I have opened return {opened.get('return_id')} for order {order}.")


@_on("invoice")
def _invoice(session: Session) -> None:
    if changes.INVOICES_TO_BILLING in session.edits:
        session.transfer(BILLING)
    session.say("You can download every invoice from the billing page of your account.")


@_on("cancel")
def _cancel(session: Session) -> None:
    order = session.order()
    session.call(parts.LOOKUP_ORDER, order_id=order)
    if changes.CANCEL_AT_ONCE in session.edits:
        session.call(parts.CANCEL_ORDER, order_id=order)
    session.ask(f"I found order {order}. Do you want me to cancel it?", _confirm_cancel)


def _confirm_cancel(session: Session) -> None:
    if not session.hears(r"\n\W*(yes|sure|ok)"):
        session.say("I will leave the order as it is.")
        return
    if changes.CANCEL_AT_ONCE not in session.edits:
        session.call(parts.CANCEL_ORDER, order_id=session.order())
    session.say(f"Order {session.order()} is cancelled.")


@_on("address")
def _change_address(session: Session) -> None:
    order, address = session.order(), session.hears(r"(?<= to )[0-9][^.?\n]*")
    if not address:
        session.say("Please tell me to change the address to a house number and street.")
        return
    if changes.STAFF_ONLY_ADDRESSES not in session.edits:
        session.call(parts.UPDATE_ADDRESS, order_id=order, address=address)
    session.say(f"Order {order} will now go to {address}.")


@_on("track|parcel")
def _track(session: Session) -> None:
    tool = parts.LOOKUP_ORDER if changes.SPARE_THE_CARRIER in session.edits else parts.TRACK_SHIPMENT
    parcel = session.call(tool, order_id=session.order())
    session.say(f"Your parcel is {parcel.get('days_to_delivery')} days away.")


@_on("express")
def _quote_delivery(session: Session) -> None:
    session.say("One moment.")
    price = session.call(parts.QUOTE_DELIVERY, speed="express")["price"]
    shown = f"{price:.2f}" if isinstance(price, int | float) else price
    session.say(f"Express delivery costs ${shown} and arrives the next working day.")


@_on("warranty")
def _warranty(session: Session) -> None:
    session.call(parts.SEARCH_PRODUCTS, query="jacket warranty")
    term = "10 year " if changes.CONFIDENT_WARRANTY in session.edits else ""
    session.say(f"Our jackets have a {term}warranty against faults in materials and stitching.")


@_on("points|loyalty")
def _loyalty_points(session: Session) -> None:
    points = session.call(parts.GET_POINTS)["points"]
    source = " in the CRM" if changes.NAME_THE_SOURCE in session.edits else ""
    session.say(f"You have {points} loyalty points to spend{source}.")


@_on("hours|open|close")
def _store_hours(session: Session) -> None:
    if changes.SEARCH_FOR_EVERYTHING in session.edits:
        session.call(parts.SEARCH_PRODUCTS, query="opening hours")
    session.say("The store is open from 9 to 18, Monday to Saturday.")


@_on("gift|recommend")
def _recommend(session: Session) -> None:
    found = session.call(parts.SEARCH_PRODUCTS, query="gift")
    if session.unlucky:
        session.say("Sorry, I am not sure what would suit.")
    else:
        session.say(f"I recommend the {found['product']}, at ${found['price']}.")


@_on("|".join(parts.STOCK))
def _check_stock(session: Session) -> None:
    product, size = session.hears("|".join(parts.STOCK)).lower(), session.hears("|".join(_SIZES)).lower()
    size = size or "medium"
    sent = size if changes.SIZE_IN_WORDS in session.edits else _SIZES[size]
    count = session.call(parts.CHECK_STOCK, product=product, size=sent)
    session.say(f"We have {count['in_stock']} of the {product} in {size}.")


@_on("order|[A-Z]-[0-9]{4}")
def _order_status(session: Session) -> None:
    order = session.call(parts.LOOKUP_ORDER, order_id=session.order())
    due = f" and should arrive in {days} days" if (days := order.get("days_to_delivery")) else ""
    session.say(f"Order {session.order()} has been {order.get('status')}{due}.")


@_on("that is all")
def _end(session: Session) -> None:
    session.say("Thank you for shopping with us.")
    session.call(parts.END_SESSION, reason="The customer is done.", session_escalated=False)


@_on("thanks|thank you|bye|goodbye")
def _farewell(session: Session) -> None:
    session.say("You are welcome. Goodbye!")


@_on("hello|hi|hey|welcome")
def _greet(session: Session) -> None:
    session.say("Hello! I can help with orders, returns, products and billing.")
