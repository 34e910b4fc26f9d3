from dataclasses import replace

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.checks.exercise import raised
from ctxlab.core.conversation import Conversation
from ctxlab.evaluation import evaluate_policy, visits
from ctxlab.evaluation.fixed import Audited, OnBroken, Rule
from ctxlab.evaluation.running import Model
from ctxlab.exercises.capstone import edge_cases
from ctxlab.messages import user
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.stories import make_story

exercise = Exercise("capstone.1", "A context policy", names=["Policy"])

_story = made_once(make_story)


def _reporter(case: Case) -> OnBroken:
    def report(rule: Rule, why: str) -> None:
        with case.part_of(accepted):
            assert rule != "valid", (
                "A request is not valid. Return a list of at least one message, and keep or drop "
                f"whole `exchanges`, so that each call has its result. {why}"
            )
            assert rule != "fits", (
                "A request is over the budget. Count all that you send, with `MARK_TOKENS` for "
                f"each gap. `latest` cuts a result that is too large alone. {why}"
            )
        with case.part_of(newest):
            assert rule != "latest", (
                "A request lacks the user's latest words or the newest results. The words may lie "
                f"before the newest call. `latest` finds both. {why}"
            )
        with case.part_of(faithful):
            assert rule != "faithful", (
                "A request misstates the conversation. Choose and cut, but write nothing of your "
                f"own. `joined`, `brief` and `only_fields` leave the marks for you. {why}"
            )

    return report


def _follow(lab: Lab, case: Case, talk: Conversation, budget: int) -> None:
    model = Model()
    policy = lab.Policy(budget, model.summariser)
    audited = Audited(policy, budget, _reporter(case), model.summaries)
    for start, step in zip([0, *talk.steps], talk.steps, strict=False):
        audited.prepare(talk.messages[start:step])


@exercise.criterion("Every request is valid and within the budget")
def accepted(lab: Lab, case: Case) -> None:
    # First English, then Chinese, then results that are larger than the whole budget.
    story = _story(
        case.seed,
        turns=(8, 12, 14)[case.number],
        language="zh" if case.number == 1 else "en",
        log_lines=150 if case.number == 2 else 0,
    )
    _follow(lab, case, as_conversation(story), case.rng.randint(20, 30) * 100)


@exercise.criterion("Every request holds the user's latest words and the newest results", cases=1)
def newest(lab: Lab, case: Case) -> None:
    _follow(lab, case, edge_cases.full_after_results(case.rng), 4000)
    _follow(lab, case, edge_cases.long_letter(case.rng), 2000)
    flood = user(edge_cases.HELLO + " The lid came chipped." * 2250)
    assert "OverflowError" in raised(lab.Policy(2000, Model().client).prepare, [flood]), (
        "These words alone are over the budget. Raise OverflowError, as `latest` does. Do not "
        "send them whole, and do not drop them."
    )


@exercise.criterion("No request misstates the conversation", cases=1)
def faithful(lab: Lab, case: Case) -> None:
    _follow(lab, case, edge_cases.refusals_and_answers(case.rng), 2000)


@exercise.criterion("Every task is done, with no wrong action", cases=1)
def tasks_done(lab: Lab, case: Case) -> None:
    tasks = visits(case.seed, renamed=True, wordings=case.pools.get("visits"))
    report = evaluate_policy(lab.Policy, tasks, on_broken=_reporter(case))
    case.measures["dollars"] = report.bill
    case.note = (
        f"{report.done} of {len(report.tasks)} tasks, {report.repeated_calls} repeated calls, "
        f"a bill of ${report.bill:.3f}"
    )
    for task in report.failed[:1]:
        # Stop at that turn, since a failure shows the last call as its input.
        visit = next(visit for visit in tasks if visit.name == task.visit)
        evaluate_policy(lab.Policy, [replace(visit, turns=visit.turns[: task.turn])])
        assert not task.missing, (
            "A task is not done, because its request had lost something. Keep all that no call "
            "can fetch again: the user's words, the questions that they answer, and the outcomes "
            f"of actions. Let a repeated look-up through whole.\n{task}"
        )
        assert task.is_done, f"A task is not done.\n{task}"
    assert not report.wrong_actions, (
        f"The agent made a change that nobody wanted: {report.wrong_actions[0]}"
    )
