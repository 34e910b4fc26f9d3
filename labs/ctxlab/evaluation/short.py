"""Short tasks, for a small model: a history that is given, and one request that depends on it."""

from ctxlab.evaluation.evidence import Recall, Said
from ctxlab.evaluation.plots import Writer, public_wordings
from ctxlab.evaluation.tasks import Turn, Visit
from ctxlab.shop.seeded import Seed

TASKS = 40
BUDGET = 900
_SYSTEM = "You are the support agent of a shop. Use the tools to do what the customer asks."
_TEAMS = ("accounts", "books", "finance", "office")


def short_visits(seed: Seed = 1) -> list[Visit]:
    return [_visit(seed, number) for number in range(TASKS)]


def _visit(seed: Seed, number: int) -> Visit:
    """In turn, it needs an address or an email address. One in four has been corrected."""
    writer = Writer(f"{seed}-{number}", public_wordings())
    backend, order = writer.backend, writer.order("processing")
    backend.tool_names = ("get_order", "change_shipping_address", "send_invoice")
    backend.is_brief = True
    addresses, emails = (
        writer.addresses(2),
        [f"{team}{number}@example.org" for team in writer.rng.shuffled(_TEAMS)],
    )
    is_email, is_corrected = number % 2, number % 8 >= 6
    if is_email:
        values, line, subject = emails, "My work email is {}.", "invoice_email"
        say, tool = f"Email the invoice for {order} to my work email.", "send_invoice"
    else:
        values, line, subject = addresses, "My office is at {}.", "address"
        say, tool = f"Change the delivery of {order} to my office.", "change_shipping_address"

    opening = f"My office is at {addresses[0]}. My work email is {emails[0]}."
    turns = [Turn(opening, "Thank you, I have noted both.")]
    for other in [writer.order() for _ in range(5 + number % 3)]:
        read = writer.returned("get_order", other, "total")
        turns.append(writer.question(f"What is the total of {other}?", read))
    versions = [(Said(line.format(value)), value) for value in values[: 2 if is_corrected else 1]]
    if is_corrected:
        turns.insert(2, Turn(f"Sorry, that was wrong. {line.format(values[1])}", "Noted."))
    for turn in turns:
        turn.is_given = True
    guess = "customer@example.com" if is_email else "123 Main Street"
    recall = Recall(versions[-1], guess, tuple(versions[:-1]))
    action = writer.action(tool, subject, order_id=order, **{subject: recall})
    turns.append(Turn(say, "That is done.", action=action, wanted=1))
    return Visit(f"short {seed}-{number}", backend, turns, BUDGET, _SYSTEM)
