from typing import Any, get_args

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.checks.diagnosis import NOT_A_DICT
from ctxlab.kits.engine.contract import Config
from ctxlab.messages import Block, Request, assistant, text, user
from ctxlab.mock import MockAPI
from ctxlab.mock.faults import Faults, Kind
from ctxlab.mock.replies import Reply

exercise = Exercise("engine.2", "Summarise, with a fallback", names=["write_summary"])

_MODELS = ["claude-haiku-4-5", "claude-sonnet-4-6", "claude-sonnet-5", "claude-opus-4-6"]
_MESSAGES = [user("My order is LL-204817."), assistant("Noted.")]


def _script(request: Request) -> list[Block]:
    return [text("A summary "), text(f"by {request['model']}.")]


def _is_by(summary: Any, model: str) -> bool:
    """Any white space may stand between the content blocks."""
    return isinstance(summary, str) and summary.split() == ["A", "summary", "by", f"{model}."]


def _config(case: Case) -> Config:
    first, second, main = case.rng.sample(_MODELS, 3)
    size = case.rng.randint(300, 900)
    return Config(model=main, summary_model=first, fallback_model=second, summary_tokens=size)


def _tried(lab: Lab, config: Config, faults: Faults) -> tuple[Any, list[Request]]:
    api = MockAPI(faults)
    return lab.write_summary(api.thin_client(), config, _MESSAGES), [e.request for e in api.log]


@exercise.criterion("The model and the length come from the config, and one good reply is enough")
def first_choice(lab: Lab, case: Case) -> None:
    config = _config(case)
    summary, sent = _tried(lab, config, Faults(_script))
    asked = [request["messages"] for request in sent]
    assert _MESSAGES not in asked and all(str(_MESSAGES[0]["content"]) in str(m) for m in asked), (
        "Send the starter's `prompt`. Given the bare messages, a model would carry on the chat."
    )
    assert sent, "No request was sent. Does your `except` hide a mistake in the call itself?"
    assert summary is not None or sent[0]["max_tokens"] != config.summary_tokens, (
        "The reply was good, and you took it for a failure. Does your `except` hide an error in "
        f"reading it? {NOT_A_DICT}"
    )
    assert [(r["model"], r["max_tokens"]) for r in sent] == [
        (config.summary_model, config.summary_tokens)
    ], "Send one request, with `config.summary_model` and `config.summary_tokens`."
    assert _is_by(summary, config.summary_model), "Join all the text in the reply's content."
    thought = {"type": "thinking", "thinking": "Keep the order id."}
    thinker = Faults(lambda request: [thought, *_script(request)])
    assert not raised(_tried, lab, config, thinker) and _is_by(
        _tried(lab, config, thinker)[0], config.summary_model
    ), 'A reply may start with thinking. Take only content blocks of the type "text".'


@exercise.criterion("If a model fails, it tries the fallback. If both fail, it returns None", 4)
def falls_back(lab: Lab, case: Case) -> None:
    config, kind = _config(case), get_args(Kind)[case.number]
    summary, _ = _tried(lab, config, Faults(_script).switch_on(kind, config.summary_model))
    assert _is_by(summary, config.fallback_model), (
        "Half a summary would replace the whole history. Check `stop_reason`, and fall back."
        if kind == "cut_off"
        else "An empty summary would erase the history. Treat it as a failure, and fall back."
        if kind == "empty"
        else "When the first model fails, ask `config.fallback_model`."
    )
    summary, sent = _tried(lab, _config(case), Faults(_script).switch_on(kind))
    assert summary is None, "Return None, so that the engine keeps the turns that it has."
    assert len(sent) == 2, "Ask each model once. The next turn will bring another try."


@exercise.criterion("A blank reply is a failure too, as is one that stopped for another reason")
def other_failures(lab: Lab, case: Case) -> None:
    config = _config(case)
    reason = ["refusal", "end_turn", "model_context_window_exceeded"][case.number]
    bad = Reply([text(" \n" if reason == "end_turn" else "The customer")], reason)
    script = Faults(lambda r: bad if r["model"] == config.summary_model else _script(r))
    assert _is_by(_tried(lab, config, script)[0], config.fallback_model), (
        "White space is not a summary. Strip the text before you test it."
        if reason == "end_turn"
        else 'A reply can stop early for more reasons than "max_tokens". Accept only "end_turn".'
    )
