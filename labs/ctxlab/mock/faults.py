"""Faults that a lab can switch on, wrapped round any script.

    api = MockAPI(Faults(summarise).switch_on("overloaded", model=SMALL_MODEL))

`overloaded` raises ApiError 529 and `timed_out` ApiError 408; neither is billed. `empty` answers
with no blocks and `end_turn`. `cut_off` answers with the first half of the text and `max_tokens`.
Where several faults fit a call, the one switched on first strikes.
"""

from dataclasses import dataclass, field
from typing import Literal, get_args

from ctxlab.errors import ApiError, UserError
from ctxlab.messages import Block, Request, as_blocks, text_of
from ctxlab.mock.replies import Reply, Script, finish
from ctxlab.models import find_model

Kind = Literal["overloaded", "timed_out", "empty", "cut_off"]


@dataclass
class Faults:
    script: Script
    _faults: list[tuple[Kind, str | None]] = field(default_factory=list)

    def switch_on(self, kind: Kind, model: str | None = None) -> "Faults":
        """Fail every call to `model`, or to any model. Returns itself, for chaining."""
        if kind not in get_args(Kind):
            raise UserError(f"No fault is called {kind!r}. Use {', '.join(get_args(Kind))}.")
        if model and not find_model(model):
            raise UserError(f"The mock has no model called {model!r}.")
        self._faults.append((kind, model))
        return self

    def __call__(self, request: Request) -> str | list[Block] | Reply:
        asked = find_model(request["model"])
        fitting = (kind for kind, model in self._faults if not model or find_model(model) == asked)
        match next(fitting, None):
            case None:
                return self.script(request)
            case "overloaded":
                raise ApiError(529, "Overloaded")
            case "timed_out":
                raise ApiError(408, "Request timed out")
            case "empty":
                return Reply([], "end_turn")
        whole = text_of(finish(self.script(request), request, request["max_tokens"]).content)
        return Reply(as_blocks(whole[: len(whole) // 2]), "max_tokens")
