"""Mock or live: which client a lesson gets, and how the notebook says so."""

from typing import TYPE_CHECKING

from ctxlab import live
from ctxlab.core.markup import NEUTRAL, WAITING, inline, panel, show
from ctxlab.mock import MockAPI

if TYPE_CHECKING:
    import anthropic


def connect(mock: MockAPI | None = None) -> "tuple[anthropic.Anthropic, str]":
    """The SDK client and the model to use: this mock, or in live mode a real model."""
    return live.client() if live.is_live() else (mock or MockAPI()).client(), live.model()


def show_mode(editing: str) -> None:
    if live.is_live():
        heading, colour = f"Live mode: {live.model()}", WAITING
        cost = "run on this machine, free" if live.is_local() else "cost real money"
        body = f"Cells that use `client` {cost}. {live.meter()} Checks use the mock."
    else:
        heading, colour = "Mock mode: offline and free", NEUTRAL
        body = (
            "The mock counts, validates, caches and bills like the API. Its models are scripts "
            "that act only on what a request holds."
        )
    show(panel(heading, f"{inline(body)}<br>{inline(editing)}", colour), f"{heading}\n{body}")
