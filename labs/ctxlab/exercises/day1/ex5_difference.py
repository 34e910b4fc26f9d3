from typing import Any, cast

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, raised
from ctxlab.core.thin_client import ThinClient
from ctxlab.exercises.day1.samples import sample
from ctxlab.messages import ROWS, Request, blocks_in, user
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.tokens import count_block, count_request, count_rows

exercise = Exercise("1.5", "Count by difference", names=["count_by_difference"])

MAX_REQUESTS = 6


def _request(case: Case) -> Request:
    request = sample(
        case.rng, 1 + case.number, calls=1 + case.number, mixed=case.number > 0
    ).request
    return request | {"model": "claude-sonnet-5" if case.number == 2 else MODEL}


class _Service:
    """Like the real one, it adds tokens that the request does not show."""

    def __init__(self, case: Case) -> None:
        self.hidden = {row: case.rng.randint(1, 9) for row in ROWS}
        self._api = MockAPI()

    def extra(self, request: Request) -> int:
        results = blocks_in(request["messages"], "tool_result")
        parts = ["base", *(row for row in ("system", "tools") if request.get(row))]
        parts += ["tool_results" for result in results if result.get("content")]
        return sum(self.hidden[part] for part in parts)

    def count_tokens(self, /, **request: Any) -> dict[str, int]:
        counted = self._api.count_tokens(**request)["input_tokens"]
        return {"input_tokens": counted + self.extra(cast(Request, request))}

    def rows_by(self, lab: Lab, request: Request) -> Any:
        rows = lab.count_by_difference(ThinClient(self._api.create, self.count_tokens), request)
        assert self._api.log, "Count with the client that you are given. Only it knows the total."
        return rows


@exercise.criterion("It sends at most six requests, all valid, and all to the free `count_tokens`")
def valid_requests(lab: Lab, case: Case) -> None:
    api, request = MockAPI(), _request(case)
    raised(lab.count_by_difference, api.thin_client(), request)
    refusals = " ".join(error.message for error in api.errors)
    assert "tool_use" not in refusals, (
        "You parted a call from its result, and the API refused. Keep each result block and "
        f"empty its content. The API said: {refusals}"
    )
    assert not refusals, f"The API refused one of your requests: {refusals}"
    assert all(sent.endpoint == "count_tokens" for sent in api.log), (
        "You called `messages.create`, which is billed. `messages.count_tokens` is free."
    )
    assert len(api.log) <= MAX_REQUESTS, "Each count is a round trip. Five are enough."
    assert all(sent.request["model"] == request["model"] for sent in api.log), (
        "Count with the request's own model: tokenisers differ."
    )


@exercise.criterion("The base is counted once: it is not part of the system or the tools row")
def base_once(lab: Lab, case: Case) -> None:
    request, service = _request(case), _Service(case)
    rows = service.rows_by(lab, request)
    true = {row: tokens + service.hidden[row] for row, tokens in count_rows(request).items()}
    assert sorted(rows) == sorted(ROWS), "Return the five rows, under these names."
    base = count_request({"model": request["model"], "messages": [user(".")]})
    base += service.hidden["base"]
    assert rows["base"] == base, "The base is the count of PROBE alone. Measure it."
    for row in ("system", "tools"):
        assert rows[row] == true[row], (
            f"Your {row} row still includes the base. Every count does, so subtract it."
            if rows[row] == true[row] + base
            else f"The {row} row is what that part alone adds to PROBE: one count minus the base."
        )


@exercise.criterion("The results row is their content, and the rows add up to the whole request")
def adds_up(lab: Lab, case: Case) -> None:
    request, service = _request(case), _Service(case)
    rows = service.rows_by(lab, request)
    content = sum(
        count_block(block, request["model"])
        - count_block(block | {"content": ""}, request["model"])
        + service.hidden["tool_results"]
        for block in blocks_in(request["messages"], "tool_result")
    )
    assert rows["tool_results"] == content, (
        "The results row is the whole count, minus the count with every result's content set to "
        '"". Send the system prompt and the tools in both counts, and change no other block.'
    )
    assert sum(rows.values()) == count_request(request) + service.extra(request), (
        "The rows should add up to the whole request's count. The history is what is left once "
        "the other four, base included, are taken away."
    )


@exercise.criterion("A part that is absent costs 0, and the request is left unchanged", cases=1)
def absent_parts(lab: Lab, case: Case) -> None:
    rows = _Service(case).rows_by(lab, sample(case.rng, turns=2, calls=0, prefix=False).request)
    assert [rows["system"], rows["tools"], rows["tool_results"]] == [0, 0, 0], (
        "This request has no system prompt, tools or results, so those rows are 0."
    )
    assert leaves_unchanged(lab.count_by_difference, MockAPI().thin_client(), _request(case)), (
        "You changed the request that you were given. Work on a copy, and remember that a shallow "
        "copy shares its messages and blocks with the original."
    )
