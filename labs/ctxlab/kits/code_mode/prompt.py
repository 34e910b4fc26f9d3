"""What the model is told in code mode."""

from collections.abc import Iterable

from ctxlab.messages import tool_definition

RUN_PYTHON = tool_definition(
    "run_python",
    "Run a Python program in a sandbox, and return what it prints.",
    {"code": {"type": "string"}},
)


def instructions(stubs: Iterable[str]) -> str:
    """The system prompt that offers these functions."""
    rules = (
        "Answer by writing programs for run_python. Each starts afresh, with no files or network, "
        "and can import only basic modules such as json, re, math and collections. You see only "
        "what it prints, so print findings and not data. These functions are already defined:"
    )
    return "\n\n".join([rules, *stubs])
