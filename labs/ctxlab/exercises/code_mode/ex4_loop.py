from functools import lru_cache
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.kits.code_mode.direct import Spend, call_by_call, spend_of
from ctxlab.kits.code_mode.office import QUARTER, QUESTION, SMALL_QUESTION, TOOLS, Office
from ctxlab.kits.code_mode.programmer import programmer
from ctxlab.kits.code_mode.prompt import instructions
from ctxlab.kits.code_mode.schemas import validator
from ctxlab.messages import Block, Request, blocks_in, readable, text, tool_use
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL

exercise = Exercise("code_mode.4", "Close the loop", names=["solve"])

SAVING = 0.85
_SIGNATURES = [
    "list_team()",
    f"get_expenses(*, person_id: str, quarter: Literal['2026-Q2', '{QUARTER}'])",
    "get_budget(*, level: Literal['L1', 'L2', 'L3', 'L4'])",
]
_NOTES = ["", "\n    person_id: An id from list_team.", ""]
_STUBS = [
    f'def {signature}:\n    """{tool["description"]}{note}"""'
    for signature, tool, note in zip(_SIGNATURES, TOOLS, _NOTES, strict=True)
]
_office = lru_cache(maxsize=16)(Office)


@lru_cache(maxsize=16)
def _outcome(code: str, office: Office) -> dict[str, Any]:
    problem_with = validator(TOOLS[1]["input_schema"])

    def get_expenses(**arguments: Any) -> Any:
        if problem := problem_with(arguments):
            raise ValueError(problem)
        return office.get_expenses(**arguments)

    printed: list[Any] = []
    names = {"list_team": office.list_team, "get_budget": office.get_budget}
    try:
        exec(code, {**names, "get_expenses": get_expenses, "print": printed.append})
    except ValueError as error:
        return {"output": f"ValueError: {error}", "failed": True}
    return {"output": "\n".join(map(str, printed)), "failed": False}


def _solved(lab: Lab, office: Office, question: str, stubs: list[str]) -> tuple[Any, Spend]:
    api = MockAPI(programmer)

    def run(code: str) -> dict[str, Any]:
        # There is no sandbox here, so only the script's own programs are ever run.
        calls = blocks_in(map(dict, api.responses), "tool_use")
        written = [call["input"]["code"] for call in calls]
        if code not in written:
            return {"output": "That is not the program that the model wrote.", "failed": True}
        return _outcome(code, office)

    answer = lab.solve(api.thin_client(), MODEL, instructions(stubs), question, run)
    return answer, spend_of(api)


def _echo(code: str) -> dict[str, Any]:
    return {"output": f"ran {code}", "failed": code.startswith("bad")}


def _programs(request: Request, *codes: str) -> list[Block]:
    step = len(request["messages"])
    return [tool_use(f"toolu_{step}_{n}", "run_python", {"code": c}) for n, c in enumerate(codes)]


@exercise.criterion("Every call gets its own result, and a failed one has `is_error`")
def answers_calls(lab: Lab, case: Case) -> None:
    codes = [f"{kind} {case.rng.randrange(999)}" for kind in ("bad", "good")][: 1 + case.number]

    def script(request: Request) -> list[Block]:
        if len(request["messages"]) == 1:
            return [text("Let me see."), *_programs(request, *codes)]
        return [text("It is "), text(codes[0])]

    api = MockAPI(script)
    error = raised(lab.solve, api.thin_client(), MODEL, "Be exact.", "What is it?", _echo)
    refusals = " ".join(refusal.message for refusal in api.errors)
    assert not refusals, (
        "Append the reply, then one user message with a result for every call in it. The API said: "
        f"{refusals}"
        if len(api.log) > 1
        else f"The API refused your first request. It said: {refusals}"
    )
    answer = lab.solve(api.thin_client(), MODEL, "Be exact.", "What is it?", _echo)
    results = list(blocks_in(api.log[-1].request["messages"], "tool_result"))
    assert not error and [readable(r) for r in results] == [f"ran {code}" for code in codes], (
        "Send each program's output back as its result, also when the program failed."
    )
    assert [bool(r.get("is_error")) for r in results] == [True, False][: len(codes)], (
        'Set "is_error" on the result of a program that failed, and on no other.'
    )
    assert "Let me see." in str(api.log[-1].request["messages"]), (
        "Send the whole reply back, and not only its calls. The rest is the model's reasoning."
    )
    assert answer == f"It is {codes[0]}", (
        "Return all the text of the last reply, joined with nothing between the pieces."
    )


@exercise.criterion("A model that never finishes is stopped after `max_requests`", cases=1)
def gives_up(lab: Lab, case: Case) -> None:
    most = case.rng.randint(2, 5)
    api = MockAPI(lambda r: _programs(r, "bad") if len(r["messages"]) < 20 else "At last.")
    error = raised(lab.solve, api.thin_client(), MODEL, "Be exact.", "What is it?", _echo, most)
    assert len(api.log) == most, "Send `max_requests` requests and no more: each one is billed."
    assert "RuntimeError" in error, (
        "Raise RuntimeError, so that giving up cannot pass for an answer."
    )


@exercise.criterion("From a vague stub, the model fixes its program and answers exactly", cases=1)
def fixes_program(lab: Lab, case: Case) -> None:
    office = Office(case.seed, people=5)
    vague = [stub.replace(f"Literal['2026-Q2', '{QUARTER}']", "str") for stub in _STUBS]
    answer, _ = _solved(lab, office, QUESTION, vague)
    assert answer.splitlines() == office.answer, (
        "The first program fails, and the model fixes it only if it sees the error."
    )


@exercise.criterion(
    "The answer is exact. With 20 people it saves at least 85% of the tokens, and with 2,000 "
    "the context is at most 5% larger",
    cases=1,
)
def saves(lab: Lab, case: Case) -> None:
    spends = []
    for office in (small := _office(case.seed, 20), _office(case.seed, 2000)):
        answer, spend = _solved(lab, office, QUESTION, _STUBS)
        assert answer.splitlines() == office.answer, "Return the model's answer as it is."
        spends.append(spend)
    saving = 1 - spends[0].tokens / call_by_call(small).tokens
    case.note = f"saved {saving:.0%}; {spends[0].largest:,} tokens, then {spends[1].largest:,}"
    assert saving >= SAVING, "Send only the question, the replies and the programs' output."
    assert spends[1].largest <= 1.05 * spends[0].largest, "The context must not grow with the data."


@exercise.criterion("One small look-up is answered too, and costs more than a direct call", cases=1)
def small_task(lab: Lab, case: Case) -> None:
    office = Office(case.seed)
    answer, spend = _solved(lab, office, SMALL_QUESTION, _STUBS)
    assert answer == str(office.budgets["L2"] / 100), "Return the model's answer as it is."
    direct = call_by_call(office, SMALL_QUESTION).dollars
    case.note = f"{spend.dollars / direct - 1:+.0%} on the bill"
    assert spend.dollars > direct, "Send the system prompt and the tool with every request."
