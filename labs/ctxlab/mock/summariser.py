"""The lessons' scripted summariser: `MockAPI(summarise)`. It copies lines and understands none.

To the quotations of `quoting` it adds the main fields and the error lines of long results:

    ## Hard constraints
    - user said: I am allergic to wool, so never offer me anything that contains it.

    ## Identifiers
    - tool said: LL-204817 status: in_transit; carrier: DHL; eta: 2026-09-17

It writes those of FIELDS that the prompt names. A prompt that names none gets one section, of up to
a tenth of the conversation. Lines that do not fit are dropped, the least valuable and the oldest
first. It copies any secret that it is shown, and keeps a corrected value above its correction.
"""

import re
from collections.abc import Iterator
from typing import Any

from ctxlab.messages import Request, named_values
from ctxlab.mock.quoting import FIELDS, in_sections, prompt_and_transcript, quotations
from ctxlab.policies.pieces import SHORT, parsed
from ctxlab.tokens import count_text

_KINDS_OF_LINE = (
    ("Hard constraints", r"- user.*(must|never|Do not|limit|必须|不要|不能|只能)"),
    ("Goal", r"- user.*(we are done|we finish|结束之前|处理完了)"),
    ("Preferences", r"- user.*(prefer|rather|if possible|喜欢|最好|尽量)"),
    ("Identifiers", r"- user(?=.*\d).*[^?？]$"),
    ("Identifiers", r"- tool.*(key|token): "),
    ("Blockers", r"- tool.*ERROR"),
    ("Identifiers", r"- tool"),
    ("Goal", r"- user"),
    ("Done", r"- called.{,250}$"),
)
"""The most valuable first. A line goes in the field of the first pattern that fits it."""
_ID, _CODE = re.compile(r"(.+_)?(id|sku)"), re.compile(r".+_(ref|key|token)")
_LONGEST_VALUE = 18


def summarise(request: Request) -> str:
    prompt, transcript = prompt_and_transcript(request)
    transcript = transcript or prompt  # A lone message is both.
    asked = [name for name in FIELDS if name.split()[-1].lower() in prompt.lower()]
    sections: dict[str, list[str]] = {name: [] for name in asked or ["Summary"]}
    room = request["max_tokens"] - count_text(in_sections(sections), request["model"])
    if not asked:
        room = min(room, max(200, count_text(transcript) // 10))

    waiting = dict.fromkeys(reversed(quotations(transcript, _excerpts)))
    for name, pattern in _KINDS_OF_LINE:
        section, kept = name if asked else "Summary", []
        for line in [line for line in waiting if re.match(pattern, line)]:
            del waiting[line]
            # One over, for the rounding of each line's count.
            size = count_text(f"{line}\n", request["model"]) + 1
            if section in sections and size <= room:
                kept.append(line)
                room -= size
        if kept:
            sections[section] += reversed(kept)
    return in_sections(sections)


def _excerpts(result: str) -> list[str]:
    errors = [line[:SHORT] for line in result.split("\n") if "ERROR" in line]
    return [f"- tool said: {line}" for line in [*_records(parsed(result))] or errors[:2]]


def _records(data: Any) -> Iterator[str]:
    """A line for each object that opens with an id: its short values, and the codes inside it."""
    if isinstance(data, dict) and _ID.fullmatch(next(iter(data), "")):
        entity, fields = next(iter(data.values())), [*named_values(data)][1:]
        kept = [
            f"{name}: {value}"
            for name, value in fields
            if _CODE.fullmatch(name)
            or (data.get(name) == value and len(str(value)) <= _LONGEST_VALUE)
        ]
        yield f"{entity} {'; '.join(kept)}"
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _records(part)
