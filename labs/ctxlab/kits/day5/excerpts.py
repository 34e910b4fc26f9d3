"""A short piece of a generated conversation, to read."""

from ctxlab.core.conversation import Conversation
from ctxlab.messages import Message, transcript_lines
from ctxlab.replay.needs import NEWEST

_WIDEST = 260


def excerpt(talk: Conversation) -> str:
    """The first turns, and a later step with what it needed from earlier on."""
    needs = talk.needs or {}
    later = (at for at in talk.steps[20:] if any(need.kind != NEWEST for need in needs[at]))
    at = next(later)
    pieces = [talk.messages[:4], talk.messages[at - 1 : at + 1]]
    opening, step = ("\n".join(map(_line, piece)) for piece in pieces)
    needed = (f"NEEDED ({need.kind}):\n{need}" for need in needs[at])
    return "\n\n".join([opening, f"... {at - 5} messages later ...", step, *needed])


def _line(message: Message) -> str:
    text = "\n".join(transcript_lines([message]))
    return text[:_WIDEST] + " […]" * (len(text) > _WIDEST)
