"""Seeded support conversations of the shop, with planted facts and what each step needs.

    talk = conversation(seed=7, turns=20, language="mixed")
    for step, facts in talk.needs.items():
        assert not missing(talk.messages[:step], facts)      # ctxlab.facts

A turn is one thing that the customer says and all that answers it: two messages, or four with
tools. The last message is the agent's. The first turn holds a request, a hard constraint and a
preference; the last turn (of three or more) needs that request. A needed value is always used by
its step, as a tool argument or in the reply.

To know what was planted, start from the story:

    story = make_story(seed=7, turns=32, secrets=True)             # ctxlab.shop.stories
    talk = as_conversation(story)
    story.facts("constraint"), story.facts("preference"), story.facts("request"), story.facts()
    story.corrections, story.secrets, story.planted

A conversation's name holds its seed, from which the future follows: keep it from student code.
"""

from ctxlab.core.conversation import Conversation
from ctxlab.facts import Fact
from ctxlab.messages import Message, Tool, as_blocks, assistant, tool_result, tool_use, user
from ctxlab.shop.catalogue import tools
from ctxlab.shop.seeded import Language, Seed, SeededRandom, data
from ctxlab.shop.stories import Story, make_story

SYSTEM: str = data("dialogue")["system"]
TOOL_NAMES = (
    "get_order",
    "track_shipment",
    "search_products",
    "reserve_item",
    "set_delivery_instructions",
    "add_gift_wrap",
    "open_carrier_claim",
    "create_return",
    "issue_refund",
    "send_invoice",
)


def conversation(seed: Seed, turns: int = 20, language: Language = "mixed") -> Conversation:
    """The same arguments give the same conversation on every platform."""
    return as_conversation(make_story(seed, turns, language))


def as_conversation(story: Story) -> Conversation:
    """The messages of an agent that forgets nothing."""
    rng = SeededRandom(story.name, "calls")
    messages: list[Message] = []
    needs: dict[int, list[Fact]] = {}
    for turn in story.turns:
        messages.append(user(turn.say))
        if turn.needs:
            needs[len(messages)] = list(turn.needs)
        if turn.calls:
            calls = {rng.code("toolu_01" + "*" * 14): call for call in turn.calls}
            uses = [tool_use(key, call.tool, dict(call.arguments)) for key, call in calls.items()]
            results = [tool_result(key, call.result) for key, call in calls.items()]
            messages.append(assistant(as_blocks(turn.preamble) + uses))
            messages.append(user(results + as_blocks(turn.aside)))
        messages.append(assistant(turn.reply))
    return Conversation(story.name, messages, SYSTEM, tools_for(story), needs=needs)


def tools_for(story: Story) -> list[Tool]:
    """The support team's ten tools, and any other that the story calls."""
    return tools(*dict.fromkeys([*TOOL_NAMES, *story.tool_names]))
