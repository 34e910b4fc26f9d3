import json
from itertools import product
from pathlib import Path
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.errors import ApiError
from ctxlab.evaluation import Report, evaluate_editing, long_visit
from ctxlab.evaluation.tasks import Visit
from ctxlab.messages import user
from ctxlab.mock import MockAPI
from ctxlab.mock.forms import BETAS
from ctxlab.models import MODEL
from ctxlab.policies.clearing import value_of
from ctxlab.shop.seeded import SeededRandom
from ctxlab.tokens import edits_of

exercise = Exercise("4.4", "Let the API do it", names=["api_settings"])

LARGEST_PROMPT, LARGEST_ELSEWHERE, BILL = 20_000, 25_000, 0.80


def _another_visit(case: Case) -> Visit:
    return long_visit(case.seed, renamed=True, wordings=case.pools.get("visits"))


def _settings(lab: Lab, visit: Visit) -> dict[str, Any]:
    tools = SeededRandom(visit.name).shuffled(visit.backend.tools())
    settings = lab.api_settings(tools, visit.backend.look_ups)
    assert isinstance(settings, dict) and settings.keys() == {"context_management", "memory"}, (
        'Return a dict with exactly the keys "context_management" and "memory".'
    )
    assert isinstance(settings["memory"], bool), 'Set "memory" to True or False.'
    request = {"model": MODEL, "messages": [user("Hello.")], "betas": [*BETAS.values()]}
    try:
        MockAPI().count_tokens(**request, context_management=settings["context_management"])
        refusal = ""
    except ApiError as error:
        refusal = error.message
    assert not refusal, f"The API refuses these settings: {refusal}"
    assert all(value_of(edit, "keep", 1) for edit in edits_of(settings)), (
        "Keep at least one tool use. With none, a result is cleared before the model has read it."
    )
    return settings


@made_once
def _on_the_lessons_visit(settings: str, check: Path) -> Report:
    """Once in each `check`, whose hidden case would repeat the public one."""
    return evaluate_editing([long_visit()], **json.loads(settings))


def _judge(case: Case, report: Report, limit: int) -> None:
    case.note = (
        f"{report.done} of {len(report.tasks)} tasks, at most {report.largest_prompt:,} tokens, "
        f"a bill of ${report.bill:.3f}"
    )
    assert report.passed, (
        "A task is not done. Clearing takes the results of actions too, and no look-up can bring "
        "back a one-time code or a refusal. Protect them, by the names that you are given.\n"
        f"{[*report.failed, *report.wrong_actions][0]}"
    )
    assert report.largest_prompt <= limit, (
        "A prompt is over the limit. Clearing starts at 100,000 tokens unless you set its trigger, "
        "and compaction reads at least 50,000. What you keep or exclude stays in the prompt, and "
        "a large `clear_at_least` puts the clearing off."
    )


@exercise.criterion(
    f"Every task is done, with prompts of at most {LARGEST_PROMPT:,} tokens, for ${BILL:.2f}", 1
)
def cheap(lab: Lab, case: Case) -> None:
    # The bill varies with the visit, so its mark is taken on the lesson's. The settings are asked
    # for under other names, so that they cannot be made for this visit alone.
    other = _another_visit(case)
    settings = _settings(lab, other)
    usual = {other.backend.name(tool): tool for tool in other.backend.tool_names}
    for edit, option in product(edits_of(settings), ("exclude_tools", "clear_tool_inputs")):
        if isinstance(edit.get(option), list):
            edit[option] = sorted(usual.get(name, name) for name in edit[option])
    report = _on_the_lessons_visit(json.dumps(settings), case.scratch)
    _judge(case, report, LARGEST_PROMPT)
    assert round(report.bill, 3) <= BILL, (
        "The bill is too high. After each clearing, all that is kept is written to the cache "
        "again, so keep little. A low trigger clears too often, and a high one pays to read old "
        "results. A small change of the trigger can move the bill either way, so try higher and "
        "lower ones, in steps of 1,000. The memory tool has a price too."
    )


@exercise.criterion("Every task is done for another customer, whose tools have other names", 1)
def elsewhere(lab: Lab, case: Case) -> None:
    visit = _another_visit(case)
    _judge(case, evaluate_editing([visit], **_settings(lab, visit)), LARGEST_ELSEWHERE)
