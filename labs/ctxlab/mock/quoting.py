"""The summaries of the mock's model: whole quotations, each with its source.

A script cannot tell what matters. So it quotes all that the user said, the questions that the agent
asked, and each call whose result is short. It says nothing about how well a real model summarises.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from ctxlab.messages import (
    Message,
    Request,
    agent_words,
    readable,
    results,
    text_of,
    to_json,
    transcript_lines,
    user_words,
)
from ctxlab.policies.pieces import MARK, SHORT, pieces

FIELDS = (
    "Active task",
    "Goal",
    "Hard constraints",
    "Preferences",
    "Done",
    "In progress",
    "Blockers",
    "Decisions",
    "Identifiers",
    "Next steps",
)
"""The headings of day 4's summaries."""

SPEECH = re.compile(r"- (user|assistant|tool) said: (.+)")
CALL = re.compile(r"- called (\S+) (\{.*?\}) and got: (.*)")
_HEADING = "## The conversation so far, in quotations"
_SPEAKER = re.compile(r"(?:^|\n)(user|assistant|tool call|tool result): ")
_TRANSCRIPT = re.compile(r"(?s)<conversation>\n(.*)\n</conversation>")


def prompt_and_transcript(request: Request) -> tuple[str, str]:
    """The conversation is a `transcript` in the last message, or else the messages before it."""
    *earlier, last = transcript_lines(request["messages"]) or [""]
    inside = _TRANSCRIPT.search(last)
    prompt = f"{text_of(request.get('system'))}\n{_TRANSCRIPT.sub('', last)}"
    return prompt, inside[1] if inside else "\n".join(earlier)


def in_sections(sections: Mapping[str, Sequence[str]]) -> str:
    return "\n".join(
        line for name, lines in sections.items() for line in [f"## {name}", *(lines or ["- none"])]
    )


def quoted_summary(request: Request) -> str:
    lines = quotations(prompt_and_transcript(request)[1])
    words, done = ([*filter(kind.fullmatch, lines)] for kind in (SPEECH, CALL))
    return in_sections({name: [] for name in FIELDS} | {"Goal": words, "Done": done})


def compaction_summary(messages: list[Message]) -> str:
    """In the conversation's own order, since no tail follows to show where the turn stands."""
    return "\n".join([_HEADING, *quotations("\n".join(transcript_lines(messages)))])


def quotations(transcript: str, excerpts: Callable[[str], list[str]] = lambda _: []) -> list[str]:
    """`excerpts` gives the lines for a long result. An earlier summary's lines are carried over."""
    lines, calls = list[str](), list[str]()
    _, *parts = _SPEAKER.split(transcript)
    for speaker, text in zip(parts[::2], parts[1::2], strict=True):
        if speaker == "tool call":
            calls.append(text)
        elif speaker == "tool result":
            lines += quoted_outcome(calls.pop(0) if calls else "", text) or excerpts(text)
        else:
            lines += [*filter(is_quotation, text.split("\n"))] or _quoted_speech(speaker, text)
    return lines


def _quoted_speech(speaker: str, text: str) -> list[str]:
    said = (piece.strip() for piece in pieces(text) if piece != MARK)
    return [f"- {speaker} said: {s}" for s in said if speaker == "user" or "?" in s]


def true_quotations(messages: list[Message]) -> Iterator[str]:
    """All that may be quoted from these messages. A transcript can be forged, and they cannot."""
    for message in messages:
        yield from _quoted_speech(message["role"], user_words(message) or agent_words(message))
    for call, result in results(messages):
        yield from quoted_outcome(readable(call), result)


def is_quotation(line: str) -> bool:
    return bool(SPEECH.fullmatch(line) or CALL.fullmatch(line))


def quoted_outcome(call: str, result: str) -> list[str]:
    """One line for a call and its result, or none if the result is long."""
    tool, _, arguments = call.partition(" ")
    with suppress(ValueError):
        line = f"- called {tool} {to_json(json.loads(arguments))} and got: {result}"
        quoted = CALL.fullmatch(line)
        if quoted and len(result) <= SHORT and isinstance(json.loads(quoted[2]), dict):
            return [line]
    return []
