"""The Chinese catalogue against the English that it translates."""

import re
from calendar import month_name
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from ctxlab.core.language import LINE, catalogue

MESSAGES = [message for message in catalogue("zh") if message.id and message.string]
MARKDOWN = MarkdownIt()


def facts(text, context):
    """What a translation must keep. Prose may say it in another order."""
    for number, month in enumerate(month_name[1:], 1):
        text = re.sub(rf"(?<=\d ){month}|{month}(?= \d{{4}})", str(number), text)
    [line] = MARKDOWN.parseInline(text)
    found = [f"number {n}" for n in re.findall(r"\$?[0-9]+(?:[.,][0-9]+)*[%K]?", text)]
    found += [f"code {code}" for code in re.findall(r"`[^`]*`", text)]
    found += [f"link {token.attrs['href']}" for token in line.children if "href" in token.attrs]
    found += [f"source {source}" for source in re.findall(r"\[\d+\]", text)]
    found += [f"tag {token.content}" for token in line.children if token.type == "html_inline"]
    if context is None:
        # Bold does not end at `。**` unless a space follows, so this parses the text.
        found += [token.type for token in line.children if token.type.endswith("_open")]
        found += [f"structure {LINE.match(text)[1]}", *re.findall(r"\|", text)]
    elif context.startswith("diagram"):
        found += re.findall("[<>&]", text)
    return Counter(found + re.findall("\n", text))


def test_each_text_has_the_numbers_code_and_links_of_its_source():
    assert len(MESSAGES) > 1000
    done = [message for message in MESSAGES if not message.fuzzy]
    assert [m.id for m in done if facts(m.id, m.context) != facts(m.string, m.context)] == []


@pytest.mark.parametrize(
    "wrong",
    [
        "**注意。** 72.9% 来自 `cost` [1]，见[这里](b.md)。",
        "**注意。** 72% 来自 `cost` [1]，见[这里](a.md)。",
        "**注意。** 72.9% 来自 `成本` [1]，见[这里](a.md)。",
        "**注意。**72.9% 来自 `cost` [1]，见[这里](a.md)。",
    ],
)
def test_a_slip_is_noticed(wrong):
    english = facts("**Note.** 72.9% comes from `cost` [1], as [here](a.md).", None)
    assert facts("**注意。** 72.9% 来自 `cost` [1]，见[这里](a.md)。", None) == english
    assert facts(wrong, None) != english


def test_each_line_of_a_lesson_leads_back_to_one_english_line():
    lines = Counter(message.string for message in MESSAGES if not message.context)
    assert [line for line, count in lines.items() if count > 1] == []
