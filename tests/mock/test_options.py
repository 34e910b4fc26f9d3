"""What each model takes, and the mock's forms against the SDK's own types."""

from typing import Literal, Required, get_args, get_origin, get_type_hints

import anthropic
import msgspec
import pytest
from anthropic.types import beta
from anthropic.types.beta import message_count_tokens_params, message_create_params
from typing_extensions import is_typeddict

from ctxlab.errors import ApiError, UserError
from ctxlab.messages import user
from ctxlab.mock import MockAPI, forms
from ctxlab.mock.options import INTERLEAVED
from ctxlab.models import MODEL, SMALL_MODEL

REQUEST = {"model": MODEL, "max_tokens": 2000, "messages": [user("Hi")]}
TOOLS = [{"name": "get_order", "input_schema": {"type": "object"}}]
MID_SYSTEM = {"messages": [user("Hi"), {"role": "system", "content": "Be brief."}]}
SDK_MODELS = get_args(get_args(anthropic.types.Model)[0])


def manual(budget):
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


@pytest.mark.parametrize(
    ("option", "takes", "refuses", "says"),
    [
        (MID_SYSTEM, "opus-4-8", "sonnet-4-6", "role 'system' is not supported"),
        (MID_SYSTEM, "haiku-5-5", "haiku-4-5", "role 'system' is not supported"),
        ({"max_tokens": 128_000}, "sonnet-4-6", "haiku-4-5", "128000 > 64000"),
        ({"max_tokens": 64_000}, "haiku-4-5", "opus-4-1", "64000 > 32000"),
        (manual(1024), "sonnet-4-6", "opus-4-7", "enabled. is not supported"),
        ({"thinking": {"type": "adaptive"}}, "sonnet-4-6", "haiku-4-5", "It takes: enabled"),
        ({"thinking": {"type": "disabled"}}, "haiku-5-5", "opus-5-5", "It takes: adaptive"),
        ({"thinking": {"type": "between_tools"}}, "sonnet-5-5", "sonnet-5", "not supported"),
        ({"output_config": {"effort": "xhigh"}}, "opus-4-7", "opus-4-6", "effort level"),
        ({"output_config": {"effort": "low"}}, "opus-4-5", "haiku-4-5", "effort level"),
        ({"speed": "fast"}, "opus-5-5", "sonnet-4-6", "fast mode"),
        ({"inference_geo": "us"}, "sonnet-4-6", "haiku-4-5", "inference_geo"),
        ({"temperature": 0}, "sonnet-4-6", "opus-4-7", "sampling"),
    ],
)
def test_an_option_that_only_some_models_take(option, takes, refuses, says):
    assert MockAPI().create(**REQUEST | option | {"model": f"claude-{takes}"})["content"]
    with pytest.raises(ApiError, match=says):
        MockAPI().create(**REQUEST | option | {"model": f"claude-{refuses}"})


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"max_tokens": 128_001}, "maximum allowed number of output tokens"),
        (manual(1023), "at least 1024"),
        (manual(2000), "must be greater than"),
        (manual(1024) | {"tools": TOOLS, "tool_choice": {"type": "any"}}, "forces tool use"),
        (manual(1024) | {"temperature": 0.5}, "when thinking is enabled"),
    ],
)
def test_options_that_the_pinned_model_refuses(options, says):
    with pytest.raises(ApiError, match=says):
        MockAPI().create(**REQUEST | options)


def test_interleaved_thinking_may_have_a_budget_over_max_tokens():
    create = MockAPI().client().beta.messages.create
    assert create(**REQUEST | manual(5000), tools=TOOLS, betas=[INTERLEAVED]).content


def bill(model, **options):
    api = MockAPI()
    api.create(**REQUEST | {"model": model} | options)
    return api.bill


@pytest.mark.parametrize("model", [*SDK_MODELS, "claude-3-opus-latest", "claude-3-haiku-20240307"])
def test_every_model_has_a_bill(model):
    assert 0 < bill(model) < 0.01


def test_the_bill_follows_the_price():
    assert bill(f"{SMALL_MODEL}-20251001") == bill(SMALL_MODEL) == pytest.approx(bill(MODEL) / 3)
    assert bill("claude-opus-5-5", speed="fast") == pytest.approx(2 * bill("claude-opus-5-5"))
    with pytest.raises(UserError, match="No price is known"):
        bill("claude-opus-3")


def choices(hint):
    """A type of the SDK's, without its wrappers and unions."""
    if get_origin(hint) is Literal or is_typeddict(hint) or not get_args(hint):
        return [hint]
    return [choice for part in get_args(hint) for choice in choices(part)]


def literals(hint):
    return {value for c in choices(hint) if get_origin(c) is Literal for value in get_args(c)}


def assert_same(ours, theirs):
    """Each of our objects has the fields and values of the SDK's object with the same `type`."""
    assert not literals(ours) or literals(theirs) in (literals(ours), set())
    objects = [choice for choice in choices(theirs) if is_typeddict(choice)]
    structs = [c for c in choices(ours) if isinstance(c, type) and issubclass(c, msgspec.Struct)]
    kinds = set()
    for struct in structs:
        fields = {field.name: field for field in msgspec.structs.fields(struct)}
        tag = struct.__struct_config__.tag
        own = {tag} if tag else literals(fields["type"].type) if "type" in fields else set()
        same = [o for o in objects if own & literals(get_type_hints(o).get("type"))]
        kinds |= own
        assert same or not own, own
        for hints in (get_type_hints(o, include_extras=True) for o in same or objects[:1]):
            assert fields.keys() ^ hints.keys() <= NOT_SHARED | ({"type"} if tag else set())
            for name in fields.keys() & hints.keys() - {"type", "role"}:
                if struct is not forms.MESSAGE:  # The SDK lets a system message have no content.
                    assert (get_origin(hints[name]) is Required) == fields[name].required, name
                if type(None) in choices(hints[name]):
                    assert {None, type(None)} & {*choices(fields[name].type)}, name
                if name not in ("messages", "system") and struct is not forms.MESSAGE:
                    assert_same(fields[name].type, hints[name])
    if kinds and "text" not in kinds:  # The mock simulates only some content blocks.
        assert kinds == {kind for o in objects for kind in literals(get_type_hints(o)["type"])}


# The SDK sends the first two as headers, declares `stream` elsewhere, and has dropped sampling.
NOT_SHARED = {"user_profile_id", "workspace_id", "stream", "temperature", "top_p", "top_k"}


@pytest.mark.parametrize(
    ("form", "theirs"),
    [
        (forms.CREATE, message_create_params.MessageCreateParamsBase),
        (forms.COUNT_TOKENS, message_count_tokens_params.MessageCountTokensParams),
        (forms.MESSAGE, beta.BetaSystemMessageParam),
        (forms.TOOLS["custom"], beta.BetaToolParam),
        (forms.TOOLS["memory_20250818"], beta.BetaMemoryTool20250818Param),
        (forms.BLOCK, beta.BetaContentBlockParam | beta.BetaToolReferenceBlockParam),
    ],
)
def test_a_form_has_the_fields_and_values_of_the_sdks_type(form, theirs):
    assert_same(form, theirs)
