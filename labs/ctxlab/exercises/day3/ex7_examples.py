from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged
from ctxlab.kits.day3.carrier import Carrier, copy_the_form, fits
from ctxlab.messages import user
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.tokens import count_tools

exercise = Exercise("3.7", "Add input examples", names=["add_examples"])


def _taught(lab: Lab, carrier: Carrier) -> Any:
    return lab.add_examples(carrier.tool, carrier.log(), fits, count_tools)


@exercise.criterion("The examples fit the schema, and show the carrier's forms of date and id")
def good_examples(lab: Lab, case: Case) -> None:
    carrier = Carrier(case.seed)
    tool = _taught(lab, carrier)["tool"]
    examples = tool.get("input_examples")
    assert examples, "The log has usable calls, so the tool should have `input_examples`."
    assert [example for example in examples if not fits(example, carrier.tool)] == [], (
        "An example does not fit today's schema, so the API would refuse the whole request. An "
        "example is a call's `input`, and a call that was accepted once may be out of date."
    )
    assert [example for example in examples if carrier.rejects(example)] == [], (
        "An example fits the schema, but the carrier rejected it. It would teach the mistake."
    )
    asked = [user("Please collect LL-204817 on 17 September.")]
    reply = MockAPI(copy_the_form).create(model=MODEL, max_tokens=200, tools=[tool], messages=asked)
    assert carrier.rejects(reply["content"][0]["input"]) == [], "The model's call is rejected."


@exercise.criterion("Every argument is shown, and each example shows something new")
def few_examples(lab: Lab, case: Case) -> None:
    carrier = Carrier(case.seed)
    shown: set[str] = set()
    for example in _taught(lab, carrier)["tool"].get("input_examples", []):
        assert example.keys() - shown, (
            "An example shows no new argument. It would be paid for in every request, for nothing."
        )
        shown.update(example)
    assert sorted(shown) == sorted(carrier.tool["input_schema"]["properties"]), (
        "An argument is never shown, though a usable call has it. Rare ones need an example most."
    )


@exercise.criterion("The cost is reported, and the rest of the tool is unchanged", cases=1)
def cost(lab: Lab, case: Case) -> None:
    carrier = Carrier(case.seed)
    taught = _taught(lab, carrier)
    case.note = f"{taught['added_tokens']} tokens, for another carrier's tool"
    assert taught["tool"] | {"input_examples": []} == carrier.tool | {"input_examples": []}, (
        "Add `input_examples` beside the schema, and change nothing else."
    )
    assert taught["added_tokens"] == count_tools([taught["tool"]]) - count_tools([carrier.tool]), (
        "The cost is a difference: the tool with its examples, minus the tool without."
    )
    assert leaves_unchanged(lab.add_examples, carrier.tool, carrier.log(), fits, count_tools), (
        "You changed what you were given. Add the examples to a copy."
    )
    rejected = [call for call in carrier.log() if not call["accepted"]]
    untaught = lab.add_examples(carrier.tool, rejected, fits, count_tools)
    assert untaught == {"tool": carrier.tool, "added_tokens": 0}, (
        "With no usable call, the tool stays as it is and costs nothing more."
    )


@exercise.criterion("It uses the `fits` and `count` that it is given", cases=1)
def given_functions(lab: Lab, case: Case) -> None:
    carrier, each = Carrier(case.seed), case.rng.randint(1000, 9000)
    taught = lab.add_examples(
        carrier.tool,
        carrier.log(),
        lambda arguments, tool: "parcels" not in arguments and fits(arguments, tool),
        lambda tools: 7 + each * len(tools[0].get("input_examples", [])),
    )
    examples = taught["tool"].get("input_examples", [])
    assert [example for example in examples if "parcels" in example] == [], (
        "The `fits` that you were given refuses these examples. Call that one, and no other."
    )
    assert taught["added_tokens"] == each * len(examples), (
        "Count with the `count` that you were given. Another model has another counter."
    )
