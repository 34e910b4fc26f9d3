"""By default, LM Studio drops the middle of a conversation that passes its context."""

from contextlib import suppress
from typing import cast

import httpx2

from ctxlab.errors import UserError
from ctxlab.live.local import address
from ctxlab.messages import Request
from ctxlab.middleware.interceptor import Attempt, Interceptor
from ctxlab.middleware.stream import Body
from ctxlab.tokens import count_request


class ContextGuard(Interceptor):
    """LM Studio cannot be asked whether a request fits, so this goes by the course's counter."""

    def __init__(self, http: httpx2.Client) -> None:
        self._http = http

    def begin(self, body: Body) -> Attempt:
        model, size = body["model"], count_request(cast(Request, body))
        with suppress(httpx2.ConnectError):  # The request itself will report that.
            self._require_room(model, size)
        # A model has a context only once it is loaded, which this request may do.
        return Attempt(
            body, lambda r: self._require_room(model, size + r["usage"]["output_tokens"])
        )

    def _require_room(self, model: str, size: int) -> None:
        if 0 < (room := self._context(model)) < size:
            raise UserError(
                f"This conversation has about {size:,} tokens, and LM Studio gives {model} a "
                f"context of {room:,}. It would drop some to make room. Shorten the "
                "conversation, or load the model with a larger context length."
            )

    def _context(self, model: str) -> int:
        """0 until the model is loaded."""
        listed = self._http.get(f"{address()}/api/v0/models").json()["data"]
        return next((m.get("loaded_context_length", 0) for m in listed if m["id"] == model), 0)
