from contextlib import suppress

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.errors import Missing
from ctxlab.exercises.engine.harness import FIXED, Harness
from ctxlab.kits.engine.contract import Config, Job
from ctxlab.kits.engine.host import Host
from ctxlab.mock import MockAPI

exercise = Exercise(
    "engine.3",
    "Compact in the background",
    names=["SummarisingEngine.compact", "SummarisingEngine.after_turn"],
)


def _rig(lab: Lab, case: Case) -> Harness:
    harness = Harness(lab.SummarisingEngine, case)
    harness.open()
    return harness


def _is_locked(harness: Harness) -> bool | None:
    """Asked first, since talking to a locked engine would hang instead of naming the mistake.

    None for a lock that cannot be asked.
    """
    with suppress(Missing):
        return harness.engine.lock.locked() is True
    return None


@exercise.criterion("`/compact` replaces the old turns, and any old summary, with a new summary")
def manual(lab: Lab, case: Case) -> None:
    harness = _rig(lab, case)
    host = Host(harness.engine, Config(), MockAPI().thin_client(), "")
    for round_ in range(2):
        before = harness.engine.assemble("a")
        said = host.say("a", "/compact")
        assert said == "Compacted.", "Compact at once, and return True when you have."
        after, tail = harness.engine.assemble("a"), 2 * (harness.room // 4)
        lost, extra = harness.faults()
        assert (lost, extra) == ([], []), (
            "The second summary lost the first. Summarise `as_messages(session.summary, old)`."
            if round_ and lost
            else "Each message should be in the summary or in the tail, and in only one of them."
        )
        assert after[1:] == before[-tail:], "Replace just `old_turns`. The tail stays as it was."
        said = host.say("a", "/compact")
        assert (said, len(harness.asked)) == ("Nothing was compacted.", round_ + 1), (
            "With no old turns, return False and do not pay for a summary."
        )
        harness.talk(3)


@exercise.criterion("`after_turn` never waits: above the threshold it spawns one job, and only one")
def spawns(lab: Lab, case: Case) -> None:
    harness = Harness(lab.SummarisingEngine, case)
    harness.open(share=0.6)
    harness.engine.after_turn("a")
    assert not harness.jobs and not harness.asked, (
        "Below SUMMARISE_ABOVE of the budget, do nothing."
    )
    harness.talk(harness.room // 5)
    harness.engine.after_turn("a")
    assert not harness.asked, "The user waited for that summary. Hand the work to `services.spawn`."
    assert len(harness.jobs) == 1, "Above SUMMARISE_ABOVE of the budget, spawn a job."
    harness.talk(1)
    harness.engine.after_turn("a")
    assert len(harness.jobs) == 1, (
        "A job is already waiting, and a second would pay for the same turns."
    )
    harness.run_jobs()
    assert len(harness.engine.assemble("a")) < harness.room, "The job should compact the session."
    assert harness.faults() == ([], []), (
        "A turn came while the job was waiting. After the job, each message should be in the "
        "summary or in the tail, and in only one of them."
    )


@exercise.criterion("A job starts only above the threshold, and the summary is counted", cases=1)
def threshold(lab: Lab, case: Case) -> None:
    harness = Harness(lab.SummarisingEngine, case)
    history = harness.turns("a", 7 * harness.room // 10)
    harness.engine.bootstrap("a", history, FIXED)
    harness.engine.after_turn("a")
    assert not harness.jobs, "This session is exactly at the threshold. Spawn only above it."
    harness.engine.bootstrap("a", history, FIXED, "Earlier.")
    harness.engine.after_turn("a")
    assert harness.jobs, "The summary takes room too. Measure with `self.size(session)`."


@exercise.criterion("There is one job at a time, whatever happens while it waits", cases=2)
def one_job(lab: Lab, case: Case) -> None:
    harness = _rig(lab, case)
    harness.engine.after_turn("a")
    if case.number:
        harness.open()
        harness.engine.after_turn("a")
        harness.jobs.pop(0)()
    else:
        harness.engine.compact("a")
    harness.talk(harness.room)
    harness.engine.after_turn("a")
    assert len(harness.jobs) <= 1, (
        "The conversation was reopened, and the old job cleared the new session's flag. A job "
        "should keep the `Session` that it was spawned for, and not look it up again."
        if case.number
        else "`/compact` cleared the flag of a job that is still waiting. Only the job clears it."
    )


@exercise.criterion("A job may end before `spawn` returns", cases=1)
def quick_job(lab: Lab, case: Case) -> None:
    harness = _rig(lab, case)

    def at_once(job: Job) -> None:
        if _is_locked(harness) is False:  # Otherwise a real thread would have to wait too.
            job()
        else:
            harness.jobs.append(job)

    harness.spawn = at_once
    harness.engine.after_turn("a")
    harness.run_jobs()
    harness.spawn = harness.jobs.append
    harness.talk(harness.room)
    harness.engine.after_turn("a")
    assert len(harness.jobs) == 1, (
        "The first job has ended, so exactly one new job should start. Every job clears the flag "
        "when it ends. That may be before `spawn` returns, so set the flag before you spawn."
    )


@exercise.criterion("Turns go on while a summary is being written, and none is lost")
def meanwhile(lab: Lab, case: Case) -> None:
    harness, locked = _rig(lab, case), []

    def talk() -> None:
        locked.append(bool(_is_locked(harness)))
        if not locked[0]:
            harness.talk(1 + case.number)

    harness.meanwhile = talk
    harness.engine.after_turn("a")
    harness.run_jobs()
    assert locked == [False], (
        "You hold the lock while you wait for the summary, so the next turn would wait too."
        if locked
        else "The job should call `services.summarise`."
    )
    assert harness.faults() == ([], []), (
        "Messages arrived while the summary was being written, and your write lost some. Remove "
        "only the turns that you summarised, from the list as it is now."
    )


@exercise.criterion("A summary is thrown away if `/compact` finished first", cases=2)
def overtaken(lab: Lab, case: Case) -> None:
    harness = _rig(lab, case)

    def overtake() -> None:
        if not _is_locked(harness):
            harness.talk(2)
            harness.engine.compact("a")
            harness.talk(case.number)

    harness.meanwhile = overtake
    harness.engine.after_turn("a")
    harness.run_jobs()
    assert harness.faults() == ([], []), (
        "A manual compaction finished first, and then your stale summary was written over it. "
        "Before you write, check that the turns you summarised are still at the front."
    )
    harness.wording = "Nothing new."
    harness.engine.bootstrap("a", harness.turns("a", harness.room), FIXED, harness.wording)
    harness.meanwhile = overtake
    harness.engine.after_turn("a")
    harness.run_jobs()
    assert len(harness.engine.assemble("a")) == 1 + 2 * (harness.room // 4 + case.number), (
        "The compaction that finished first wrote the same words as before, and you missed it. "
        "Compare the turns, and not the summary's text."
    )


@exercise.criterion("A failed summary changes nothing, and the next turn tries again", cases=2)
def failure(lab: Lab, case: Case) -> None:
    def time_out() -> None:
        raise TimeoutError("the summariser timed out")

    harness = _rig(lab, case)
    harness.failing, harness.meanwhile = True, time_out if case.number else None
    harness.engine.after_turn("a")
    raised(harness.run_jobs)
    assert harness.faults() == ([], []), "There was no summary, so the old turns must stay."
    harness.engine.after_turn("a")
    assert len(harness.jobs) == 1, (
        "After a failure the session never compacts again. Clear the flag in a `finally`."
    )


@exercise.criterion("Nothing crosses between conversations, or into one that was reopened", cases=2)
def apart(lab: Lab, case: Case) -> None:
    harness = _rig(lab, case)
    harness.open("b")
    for conversation in "ab":
        harness.engine.after_turn(conversation)
    assert len(harness.jobs) == 2, (
        "One conversation's job held up another's. Keep the flag in `Session`."
    )

    def reopen() -> None:
        if not _is_locked(harness):
            harness.open("a", share=0.1)

    harness.meanwhile = reopen if case.number else None
    harness.run_jobs()
    assert [harness.faults("a"), harness.faults("b")] == [([], [])] * 2, (
        "A summary reached the wrong conversation. Write to the `Session` that you read from."
    )


@exercise.criterion("The finished summary is stored under the lock", cases=1)
def takes_lock(lab: Lab, case: Case) -> None:
    harness = _rig(lab, case)

    def hold_briefly() -> None:
        # The timer runs in the student's process, so a write that waits for the lock gets it.
        with suppress(Missing):
            if _is_locked(harness) is False:
                release = lab.threading.Timer(0.2, harness.engine.lock.release)
                harness.engine.lock.acquire()
                release.start()

    harness.meanwhile = hold_briefly
    harness.engine.compact("a")
    assert not _is_locked(harness), (
        "Another thread held `self.lock`, and you wrote without waiting for it. A request made at "
        "that moment could see half of your change."
    )
