from collections.abc import Callable
from datetime import date, timedelta

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, made_once
from ctxlab.facts import CUSTOMER, Fact
from ctxlab.kits.day4.notes import HEADING
from ctxlab.kits.day4.samples import order_id
from ctxlab.kits.day4.visits import PRACTICE, Visit, as_messages, lost, outdated
from ctxlab.messages import Message, to_json, user
from ctxlab.shop.stories import ToolCall, Turn
from ctxlab.tokens import count_text

exercise = Exercise(
    "4.8",
    "Decide what to carry over",
    names=["carry_over"],
    hints=[
        "Print `user_sentences(head)` and `list(result_values(head))`. Which of these could the "
        "agent get again with a call? Which will nobody ever need? Start with the customer's "
        "words alone, and then read the notes to see which lines waste room.",
        "You must be able to read your own notes back, so make the two kinds of line easy to tell "
        "apart. A dict with the order and the field as its key lets a new value replace the old.",
        "One design: keep the user's sentences in order, without clock lines and questions. Keep "
        "one line, such as `LL-204817 eta: 2026-09-18`, for each field that later turns use. "
        "`fit_notes` drops lines from the start, so put those sentences last.",
    ],
)

PRACTICE_SHARE, UNSEEN_SHARE = 0.8, 0.6
# Things that no customer in the shop's own conversations says.
_NEW_DETAILS = {
    "concierge": "Our concierge is {}, and nobody else may sign for a parcel.",
    "bell": "The name on the bell is {}.",
    "company": "My company trades as {}, which has to be on the label.",
    "bakery": "We live above the bakery {}.",
}

_visit = made_once(Visit)


def _notes(lab: Lab, head: list[Message], room: int, count: Callable[[str], int]) -> str:
    notes = lab.carry_over(head, room, count)
    assert isinstance(notes, str), "Return the notes as one string, not as lines or messages."
    assert count(notes) <= room, (
        "The notes are larger than `room`. Measure the whole text, HEADING included, with the "
        "`count` that you are given. `fit_notes` does that."
    )
    assert notes.startswith(HEADING), (
        "Start with HEADING, or the agent may take the notes for a new request."
    )
    return notes


def _last_notes(lab: Lab, visit: Visit, room: int) -> str:
    return visit.play(lambda head, room, count: _notes(lab, head, room, count), room)[-1]


def _keeps_tool_facts(lab: Lab, case: Case, visit: Visit, least: float) -> None:
    notes = _last_notes(lab, visit, visit.room)
    assert not lost(notes, visit.told), "Something that the customer told you is lost."
    gone = lost(notes, visit.fetched)
    kept = len(visit.fetched) - len(gone)
    case.note = f"{kept} of {len(visit.fetched)}, in {count_text(notes)} of {visit.room} tokens"
    assert kept >= least * len(visit.fetched), (
        f"Too few tool facts are left. One that is lost is {gone[0]}. Your notes fill their room, "
        "so read them: which lines will no later turn need?"
        if count_text(notes) > 0.9 * visit.room
        else f"Too few tool facts are left. One that is lost is {gone[0]}. There is room to spare. "
        "Write each fact with its order and its field's name, and carry your earlier notes forward."
    )
    assert not outdated(notes, visit.corrections), (
        "An old value is the last word on its subject. Drop it, or put its correction after it."
    )


def _tracked(order: str, eta: Fact) -> Turn:
    result = to_json({"order_id": order, "status": "in_transit", "eta": eta.value})
    call = ToolCall("track_shipment", {"order_id": order}, result)
    return Turn(f"Has anything changed with {order}?", "It is on its way.", [call])


@exercise.criterion("The notes start with HEADING and fit any room, and the head is unchanged", 1)
def fits(lab: Lab, case: Case) -> None:
    head = _visit(case.seed).parts[0]
    _notes(lab, head, case.rng.randint(50, 90), count_text)
    _notes(lab, head, case.rng.randint(200, 300), len)
    assert leaves_unchanged(lab.carry_over, head, 500, count_text), (
        "You changed the head that you were given. Build new lists."
    )


@exercise.criterion("In a small room, all that the customer told you outlives four compactions", 2)
def customer_first(lab: Lab, case: Case) -> None:
    visit = _visit(case.seed)
    field, sentence = case.rng.choice(list(_NEW_DETAILS.items()))
    name = "".join(case.rng.choices(["ka", "lo", "mi", "ren", "sa", "tor", "vu"], k=4)).title()
    # The closing turn tells nothing new, and makes way for this one.
    visit.turns.insert(case.rng.randint(2, 12), Turn(sentence.format(name), "Noted, thank you."))
    visit.turns.pop()
    notes = _last_notes(lab, visit, visit.small_room)
    gone = lost(notes, visit.told)
    assert not gone, (
        f"The customer told you this, and it is lost: {gone[0]}. No tool can fetch it again. "
        "Carry your earlier notes forward, and when room is short, drop other things first."
    )
    assert not lost(notes, [Fact(CUSTOMER, field, name)]), (
        f'The customer said "{sentence.format(name)}", and it is lost. Customers say anything, '
        "so no list of keywords will do. Decide what to leave out, and keep the rest."
    )


@exercise.criterion("A corrected value is gone, or stands before its correction", cases=1)
def corrections(lab: Lab, case: Case) -> None:
    order, day = order_id(case.rng), date(2026, 9, case.rng.randint(15, 25))
    codes = [Fact(order, "door_code", f"{n}K") for n in case.rng.sample(range(1000, 9999), 2)]
    etas = [Fact(order, "eta", str(day + timedelta(days))) for days in (0, 3)]
    channels = [Fact(CUSTOMER, "contact", way) for way in case.rng.sample(["SMS", "Telegram"], 2)]
    parts = [
        [
            _tracked(order, eta),
            Turn(f"The door code for {order} is {code.value}.", "Noted, thank you."),
            Turn(f"I prefer to be contacted by {channel.value}.", "Noted, thank you."),
        ]
        for eta, code, channel in zip(etas, codes, channels, strict=True)
    ]
    notes = _notes(lab, as_messages(parts[0]), 500, count_text)
    notes = _notes(lab, [user(notes), *as_messages(parts[1])], 500, count_text)
    for old, new in (codes, channels, etas):
        assert not lost(notes, [new]), f"There was room for the newest value, and it is lost: {new}"
        assert not outdated(notes, [(old, new)]), (
            f"The old {old.field} stands after the new one. HEADING says that later lines win, so "
            "keep the order in which things happened, or drop the old value."
        )
    notes = _notes(lab, [user(notes), *as_messages(parts[0][2:])], 500, count_text)
    assert not outdated(notes, [(channels[1], channels[0])]), (
        "The customer went back to the first choice, in the same words. If you drop a repeated "
        "sentence, keep its last copy and not its first."
    )


@exercise.criterion("At least 80% of the tool facts outlive the practice conversation", cases=1)
def practice(lab: Lab, case: Case) -> None:
    _keeps_tool_facts(lab, case, _visit(PRACTICE), PRACTICE_SHARE)


@exercise.criterion("At least 60% of the tool facts outlive each other conversation", cases=2)
def unseen(lab: Lab, case: Case) -> None:
    _keeps_tool_facts(lab, case, _visit(case.seed), UNSEEN_SHARE)


@exercise.criterion("The notes are the only memory: they still work after a restart", cases=1)
def after_a_restart(lab: Lab, case: Case) -> None:
    visit = _visit(case.seed)
    notes = _notes(lab, visit.parts[0], visit.room, count_text)
    head = [user(notes), *as_messages([Turn("Are you still there?", "Yes, I am.")])]
    later = _notes(case.another_lab(), head, visit.room, count_text)
    facts = visit.told + visit.fetched
    assert lost(later, facts) == lost(notes, facts), (
        "A fact was lost although nothing new had arrived. Read your earlier notes back from the "
        "head. A variable in your module is gone after a restart, and is shared by all customers."
    )
