"""A list of messages or a text, before and after, with the cuts marked.

What went is struck through on the left, and what came is underlined on the right. Long stretches
are folded, so the figure stays small whatever it is given, unless it is asked to be `unfolded`.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from html import escape
from itertools import groupby, zip_longest
from string import ascii_letters
from typing import Any, NamedTuple

from ctxlab.core.markup import FAINT
from ctxlab.figures.outputs import Html
from ctxlab.figures.tables import side_by_side
from ctxlab.messages import Message, as_blocks, readable
from ctxlab.tokens import count_messages, count_text

Shown = list[Message] | str

_MOST_ROWS, _MOST_RUNS, _RUN_LENGTH = 40, 40, 280
_MOST_REPEATS = 20
_MOST_COMPARED = 300_000
"""Characters of text that are compared phrase by phrase, and that are counted in tokens."""

_PHRASE = re.compile(r"(?s).+?(?:[\n,{}\[\]，。；][\s,{}\[\]]*|[.!?] \s*|\Z)")
_PUNCTUATION = re.compile(r"[\s,{}\[\]]+")
_MARKS = {
    "del": "text-decoration:line-through;background:rgba(228,87,86,0.2)",
    "ins": "text-decoration:underline;background:rgba(84,162,75,0.25)",
}
_CELL = "text-align:left;vertical-align:top;white-space:pre-wrap;overflow-wrap:anywhere"
_CODE = f"{_CELL};font-family:var(--jp-code-font-family,monospace)"


class _Part(NamedTuple):
    label: str
    identity: str
    """The same before and after an edit: a call's id, or else the words."""
    text: str


_Pair = tuple[_Part | None, _Part | None]


def cuts(
    before: Shown, after: Shown, title: str = "", *, unfolded: bool = False, summary: bool = False
) -> Html:
    """Two lists of messages or two texts, side by side.

    unfolded  gives each unchanged part a row too, and does not scroll
    summary   says that `after` opens with a summary, which is shown whole in a pane of its own
    """
    old, new = list(_parts(before)), list(_parts(after))
    pane = side_by_side({"The summary": new.pop(0).text}) if summary else Html("", "")
    rows: list[list[_Pair]] = []
    for same, run in groupby(_paired(old, new), lambda pair: pair[0] == pair[1]):
        pairs = list(run)
        rows += [pairs] if same and not unfolded else [[pair] for pair in pairs]
    lines = [_row(row) for row in rows[: _MOST_ROWS // 2]]
    if len(rows) > _MOST_ROWS:
        hidden = sum(map(len, rows[_MOST_ROWS // 2 : -_MOST_ROWS // 2]))
        lines.append(_across(f"{hidden:,} more parts are not shown"))
    lines += [_row(row) for row in rows[_MOST_ROWS // 2 :][-_MOST_ROWS // 2 :]]

    lengths = [sum(len(part.text) for part in parts) for parts in (old, new)]
    if max(lengths) > 10 * _MOST_COMPARED:
        sizes = [f"{length:,} characters" for length in lengths]
    else:
        sizes = [f"{_tokens(shown):,} tokens" for shown in (before, after)]
    return Html(
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b>{pane.html}'
        f'<div style="max-height:{"none" if unfolded else "440px"};overflow:auto">'
        '<table style="width:100%;table-layout:fixed;font-size:12px;margin:4px 0"><thead><tr>'
        f'<th style="width:{0 if isinstance(before, str) else 90}px"></th>'
        f'<th style="{_CELL}">Before: {sizes[0]}. {_marked("del", "Struck through")} is cut.</th>'
        f'<th style="{_CELL}">After: {sizes[1]}. {_marked("ins", "Underlined")} is new.</th>'
        f"</tr></thead><tbody>{''.join(lines)}</tbody></table></div></div>",
        f"{title}\nBefore: {sizes[0]}. After: {sizes[1]}.\n{pane.plain}".strip(),
    )


def _tokens(shown: Shown) -> int:
    return count_text(shown) if isinstance(shown, str) else count_messages(shown)


def _parts(shown: Shown) -> Iterator[_Part]:
    if isinstance(shown, str):
        yield _Part("", "", shown)
        return
    for message in shown:
        for block in as_blocks(message["content"]):
            text = readable(block) or f"({block['type']})"
            label = message["role"] if block["type"] == "text" else block["type"].replace("_", " ")
            yield _Part(label, block.get("id") or block.get("tool_use_id") or text, text)


def _common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The places of a long common subsequence. difflib would take quadratic time to find one."""
    places = defaultdict(list)
    for index, item in enumerate(new):
        places[item].append(index)
    left = Counter(old)
    ends: list[int] = []
    chains: list[Any] = [None]
    for index, item in enumerate(old):
        candidates = places.get(item, [])
        if len(candidates) > _MOST_REPEATS:
            # Counted from the end, since history is mostly cut from the front.
            candidates = [candidates[-left[item]]] if left[item] <= len(candidates) else []
        left[item] -= 1
        for place in reversed(candidates):
            length = bisect_left(ends, place)
            if ends[length : length + 1] != [place]:
                ends[length : length + 1] = [place]
                chains[length + 1 : length + 2] = [((index, place), chains[length])]
    found, chain = [], chains[-1]
    while chain:
        pair, chain = chain
        found.append(pair)
    return found[::-1]


def _paired(old: list[_Part], new: list[_Part]) -> Iterator[_Pair]:
    """Each part beside what it became. Between two matches, parts of one kind pair off."""
    i = j = 0
    matches = _common([part[:2] for part in old], [part[:2] for part in new])
    for next_i, next_j in [*matches, (len(old), len(new))]:
        for went, came in zip_longest(old[i:next_i], new[j:next_j]):
            if went and came and went.label != came.label:
                yield from ((None, came), (went, None))
            else:
                yield went, came
        if next_i < len(old):
            yield old[next_i], new[next_j]
        i, j = next_i + 1, next_j + 1


def _row(pairs: list[_Pair]) -> str:
    if len(pairs) > 1:
        return _across(f"{len(pairs):,} parts are unchanged")
    label = next(part.label for part in pairs[0] if part)
    old, new = (_phrases(part.text if part else "") for part in pairs[0])
    kept = _common(*([_PUNCTUATION.sub("", phrase) for phrase in side] for side in (old, new)))
    return (
        f'<tr><td style="{_CELL};{FAINT}">{escape(label)}</td>'
        f'<td style="{_CODE}">{_side(old, {i for i, _ in kept}, "del")}</td>'
        f'<td style="{_CODE}">{_side(new, {j for _, j in kept}, "ins")}</td></tr>'
    )


def _phrases(text: str) -> list[str]:
    """Clauses, lines or JSON fields. What is too long to compare is one last phrase."""
    phrases: list[str] = _PHRASE.findall(text[:_MOST_COMPARED])
    return [*phrases, text[_MOST_COMPARED:]] if len(text) > _MOST_COMPARED else phrases


def _side(phrases: list[str], kept: set[int], tag: str) -> str:
    runs = [
        (same, "".join(phrase for _, phrase in run))
        for same, run in groupby(enumerate(phrases), lambda pair: pair[0] in kept)
    ]
    shown = [_folded(text) if same else _marked(tag, text) for same, text in runs[:_MOST_RUNS]]
    if rest := sum(len(text) for _, text in runs[_MOST_RUNS:]):
        shown.append(_gap(rest))
    return "".join(shown)


def _marked(tag: str, text: str) -> str:
    return f'<{tag} style="{_MARKS[tag]}">{_folded(text)}</{tag}>'


def _folded(text: str) -> str:
    if len(text) <= 1.5 * _RUN_LENGTH:
        return escape(text)
    half = _RUN_LENGTH // 2
    # Fold between words, where there are any.
    start = text[:half].rstrip(ascii_letters) or text[:half]
    end = text[-half:].lstrip(ascii_letters) or text[-half:]
    return escape(start) + _gap(len(text) - len(start) - len(end)) + escape(end)


def _gap(characters: int) -> str:
    style = f"display:inline-block;margin:0 4px;{FAINT}"
    return f'<i style="{style}">⟨{characters:,} characters not shown⟩</i>'


def _across(note: str) -> str:
    return f'<tr><td></td><td colspan="2" style="{_CELL};{FAINT}"><i>{note}</i></td></tr>'
