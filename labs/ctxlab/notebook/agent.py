"""The week's chart: the student's agent does the same tasks with each day's parts."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from ctxlab.agent.finished import finished_parts
from ctxlab.agent.parts import PARTS, unfinished_notes
from ctxlab.core.course import code_folder, find_unit
from ctxlab.core.markup import WAITING, inline, panel
from ctxlab.evaluation import Report
from ctxlab.figures import Html, Together, bars, note, report_table, table
from ctxlab.seam.process import plain_environment

_DAYS = ("1: the loop", "2: prompt and cache", "3: tools and results", "4: history", "5: tuned")
_UNFINISHED = "Your agent could not finish its tasks"
_TIME_LIMIT = 90
_MOST_LISTED = 5


def agent_so_far(day: int) -> Html | Together:
    """Tasks done, tokens and the bill, for each day up to this one."""
    folder = code_folder(find_unit(f"day{day}").stem)
    due = [exercise for exercise, part in PARTS.items() if part.day <= day]
    finished = finished_parts(folder, due)
    by_day = [",".join(e for e in finished if PARTS[e].day <= d) for d in range(1, day + 1)]
    try:
        stages = _stages(folder, by_day)
    except subprocess.TimeoutExpired:
        return note(_UNFINISHED, f"It was still working after {_TIME_LIMIT} seconds.")
    except subprocess.CalledProcessError as error:
        return note(_UNFINISHED, evidence="\n".join(error.stderr.splitlines()[-12:]))

    reports = [Report.of_json(stage) for stage in stages]
    first, last = reports[0], reports[-1]
    title = f"{last.done} of {len(last.tasks)} tasks done, for ${last.bill:.2f}"
    title += f": {last.bill / first.bill:.1%} of day 1's bill" if day > 1 and first.bill else ""
    names = [f"Day {name}" for name in _DAYS[:day]]
    parts: list[object] = []
    if missing := unfinished_notes(due, finished):
        lines = "".join(f"<div>{inline(line)}</div>" for line in missing)
        parts.append(
            Html(panel("Some parts are not yours yet", lines, WAITING), "\n".join(missing))
        )
    if steps := stages[-1]["steps"]:
        tried = [
            (s["name"], f"{s['expected']:.0%}", f"{s['actual']:.0%}", s["outcome"]) for s in steps
        ]
        parts.append(table(["Change", "Expected", "Saved", "Outcome"], tried, "Your tuning loop"))
    parts += [
        bars(names, {"bill": [r.bill for r in reports]}, title=title, x="Bill", values="$.2f"),
        report_table({str(number): r for number, r in enumerate(reports, 1)}, "Day"),
    ]
    if failed := last.failed[:_MOST_LISTED]:
        rows = [(task.say, " ".join([task.got, *task.missing])) for task in failed]
        parts.append(table(["The customer said", "What happened"], rows, f"Not done on day {day}"))
    return Together(*parts)


def _stages(folder: Path, by_day: list[str]) -> list[dict[str, Any]]:
    distinct = list(dict.fromkeys(by_day))
    printed = subprocess.run(
        [sys.executable, "-P", "-m", "ctxlab.agent.week", str(folder), *distinct],
        env=plain_environment(),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=True,
        timeout=_TIME_LIMIT,
    ).stdout
    reports = dict(zip(distinct, printed.splitlines(), strict=True))
    return [json.loads(reports[exercises]) for exercises in by_day]
