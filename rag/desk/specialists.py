"""The router and its three specialists.

A model here calls tools and picks numbered sentences. Nothing that it writes is printed, so it
cannot misstate a figure or say that a refund was approved.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from rag.agent.draft import Draft
from rag.agent.prompt import system_prompt
from rag.agent.review import Review
from rag.agent.runner import Agent, Tools, document_tools
from rag.answers.assembly import quoted
from rag.answers.evidence import Evidence
from rag.answers.inquiry import Event
from rag.desk.actions import action_tools
from rag.desk.lookups import lookup_tools, my_orders_tool
from rag.desk.turn import Turn

Name = Literal["policy", "orders", "actions"]

_MOST_LINES = 20
_JOBS = """\
A shop's support desk has three specialists.
- policy: what the shop's rules say in general, such as periods, fees and membership.
- orders: reads this customer's orders, deliveries and earlier requests, and stock; says whether \
one order can still be returned, exchanged or cancelled.
- actions: changes an address, or requests an exchange, a refund, a cancellation or a person's \
help, when the customer asks for it to be done rather than whether it can be."""
_ROUTER = f"""{_JOBS}
You are its router. Call `route` once, with every specialist that the latest message needs, or \
with none if it is small talk or no business of the shop."""
_SPECIALIST = """\
You are the {name} specialist. Do only your part of the latest message. If no part is yours, call \
`decline`. The customer is known already, and no one else's orders can be reached.
Your own words are never shown. The customer sees what a tool says they have been told, and the \
numbered sentences that you cite when you finish by calling `answer`. If there is nothing to add, \
or the customer has left out something you need, call `answer` with no claims. Never guess."""


@dataclass
class _Picks(Review):
    """Takes the sentence numbers from a draft, and drops its words."""

    picked: tuple[Evidence, ...] = ()
    incomplete: bool = False
    declined: bool = False
    handed_to: Name | None = None
    reminded: bool = False

    def take(self, draft: Draft | None) -> str:
        claims = draft.claims if draft else ()
        cited = [self.inquiry.ledger.get(number) for claim in claims for number in claim.numbers]
        self.picked = tuple(filter(None, cited))[:_MOST_LINES]
        self.incomplete = bool(draft and draft.missing)
        sound = draft is not None and self.has_looked and None not in cited
        uncited = bool(claims and not cited and len(self.inquiry.ledger))
        self.finished, self.reminded = (sound and not uncited) or self.reminded, True
        return "Done." if self.finished else "Use your tools, then cite sentences that they showed."


def handle(agent: Agent, turn: Turn) -> None:
    """Fills the turn's reply. A specialist runs at most once, so handing over cannot loop."""
    queue = _route(agent, turn)
    for name in queue:
        if (other := _consult(agent, turn, name)) and other not in queue:
            queue.append(other)


def _route(agent: Agent, turn: Turn) -> list[Name]:
    def route(specialists: list[Name]) -> str:
        """Hand the message to specialists.

        Args:
            specialists: Those that are needed, in order.
        """
        return ", ".join(specialists)

    _, reply = agent.run(Review(turn.inquiry), [route], _ROUTER, peek=True)
    asked = str([call["args"] for call in reply.tool_calls] or reply.text)
    names: list[Name] = sorted((n for n in get_args(Name) if n in asked), key=asked.index)
    turn.inquiry.on_event(Event("call", "route", {"specialists": list(names)}))
    return names


def _consult(agent: Agent, turn: Turn, name: Name) -> Name | None:
    inquiry, told = turn.inquiry, turn.told
    picks = _Picks(inquiry)

    def decline(hand_to: Name | None = None) -> str:
        """Say that the message is not your job.

        Args:
            hand_to: Optional. The specialist whose job it is.
        """
        picks.finished, picks.declined, picks.handed_to = True, True, hand_to
        return "Done."

    prompt = f"{_JOBS}\n{_SPECIALIST.format(name=name)}"
    if name == "policy":
        prompt = f"{system_prompt(inquiry)}\n\n{prompt}"
    agent.run(picks, [*_tools(turn, name), decline], prompt)
    if picks.declined:
        return picks.handed_to
    acted = turn.told > told
    for item in picks.picked:
        for piece in [item] if item.is_row else [*inquiry.lead_in(item), item]:
            turn.say(quoted(piece).text, piece)
    if name == "actions" and not acted:
        turn.say(turn.words("nothing_done"))
    elif turn.told == told or picks.incomplete:
        turn.say(turn.words("unanswered"))
    return None


def _tools(turn: Turn, name: Name) -> Tools:
    if name == "policy":
        return document_tools(turn.inquiry)
    return lookup_tools(turn) if name == "orders" else [my_orders_tool(turn), *action_tools(turn)]
