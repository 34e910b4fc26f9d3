"""The real model's recordings, and the path that runs a model on the student's machine."""

import re
import sys

import pytest

from ctxlab.errors import UserError
from ctxlab.experiments import EXPERIMENTS, LocalModel, experiment
from ctxlab.experiments.results import LOOK_ALIKE, OTHER, RIGHT, Outcome, Results, verdict_on
from ctxlab.experiments.trial import ITEMS, Trial
from ctxlab.figures import accuracy, reading_time
from ctxlab.messages import transcript
from ctxlab.notebook.answers import _answer

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_recording_holds_the_answers_to_today_s_requests(name):
    results = experiment(name)
    assert re.fullmatch("[0-9a-f]{40}", results.about["revision"])
    assert list(results.outcomes) == list(results.experiment.conditions)
    for condition, outcomes in results.outcomes.items():
        trials = [results.trial(condition, item) for item in range(ITEMS)]
        assert [o.digest for o in outcomes] == [t.digest for t in trials], (
            f"The requests have changed. Run: python -m benchmarks.experiments {name}"
        )
        assert len({trial.digest for trial in trials}) == ITEMS
        for trial, outcome in zip(trials, outcomes, strict=True):
            assert trial.answer in transcript(trial.request["messages"][:-1])
            assert trial.previous or outcome.verdict == verdict_on(outcome.reply, trial)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (' "AB12".', RIGHT),
        (" CD34, or AB12", LOOK_ALIKE),
        (" AB123", OTHER),
        (" not known", OTHER),
    ],
)
def test_only_the_first_whole_value_counts(reply, verdict):
    assert verdict_on(reply, Trial({}, "AB12", ("CD34",))) == verdict


def test_the_interval_is_wilson_s():
    # Newcombe's worked example (Statistics in Medicine, 1998): 81 of 263.
    outcomes = [Outcome("", 0, verdict=RIGHT if n < 81 else OTHER) for n in range(263)]
    assert Results("", {}, {"": outcomes}).interval("") == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_a_reply_stays_text():
    results = experiment("trimming")
    condition = next(iter(results.outcomes))
    results.outcomes[condition][0].verdict, results.outcomes[condition][0].reply = OTHER, "<img>"
    assert "&lt;img&gt;" in _answer(results, condition, 1).html


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UserError, match="model extra"):
        LocalModel()


def test_a_local_model_runs_the_experiments_and_a_student_s_own_prompt(tmp_path):
    pytest.importorskip("transformers", reason='needs the model extra: pip install ".[model]"')
    import torch
    from huggingface_hub import snapshot_download

    # Threads that wait for each other are slow while other tests have the cores.
    torch.set_num_threads(1)
    model = LocalModel(SMALLEST)
    assert "Paris" in model.ask("What is the capital of France?", max_tokens=10)
    assert "SmolLM2-135M" in accuracy(experiment("trimming", model, items=1)).html

    timed = experiment("clock", model, items=1)
    (top,), (end,) = timed.outcomes.values()
    assert top.reused < 0.1 * top.tokens and end.reused > 0.9 * end.tokens
    changed = timed.cache["tokens"].index("2")
    assert not any(timed.cache["moved"][:changed]) and all(timed.cache["moved"][changed:])
    assert "tokens reused" in reading_time(timed).html

    with pytest.raises(UserError, match="The model takes"):
        model.ask("word " * 9000)
    folder = snapshot_download(SMALLEST, allow_patterns="config.json")
    assert LocalModel(folder).about["revision"] == model.about["revision"]
    with pytest.raises(UserError, match="could not be loaded"):
        LocalModel(tmp_path)
