"""The two live clients: a paid one under the cap, and a free one for a local model."""

from functools import partial
from typing import Any, cast

import anthropic
import httpx2
from anthropic import APIRequest, CallNext

from ctxlab.billing import prompt_tokens
from ctxlab.errors import UserError
from ctxlab.live import lm_studio, ollama
from ctxlab.live.costs import actual_cost, most_cost
from ctxlab.live.local import address, advice, is_listed, local_server
from ctxlab.live.meters import SpendingCap, TokenTally
from ctxlab.live.thinking import sparing_the_answer
from ctxlab.messages import Request, to_json
from ctxlab.middleware.interceptor import MESSAGES, Attempt, Interceptor
from ctxlab.middleware.stream import Body
from ctxlab.tokens import count_request

_COUNT = f"{MESSAGES}/count_tokens"
_GUARDS = {"Ollama": ollama.ContextGuard, "LM Studio": lm_studio.ContextGuard}


def paid_client(cap: SpendingCap) -> anthropic.Anthropic:
    plain = anthropic.Anthropic()
    return plain.with_options(middleware=[_messages_only, _Capped(cap, plain)])


def local_client(tally: TokenTally) -> anthropic.Anthropic:
    """It gets no real key, and goes through no proxy."""
    http = httpx2.Client(transport=_Mending(), timeout=anthropic.DEFAULT_TIMEOUT, trust_env=False)
    kind = local_server().kind
    guard = [_GUARDS[kind](http)] if kind in _GUARDS else []
    return anthropic.Anthropic(
        api_key="local",
        base_url=address(),
        http_client=http,
        middleware=[_messages_only, _local_only, _count_by_asking, _Tallied(tally), *guard],
    )


class _Mending(httpx2.HTTPTransport):
    """Turns a local server's answer into the one that Anthropic's API would give."""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        response = super().handle_request(request)
        if response.status_code != 200 or "json" not in response.headers.get("content-type", ""):
            return response
        response.read()
        match body := response.json():
            case {"error": str() | dict()}:  # LM Studio, for a route that it lacks.
                return httpx2.Response(404, json=body)
            case {"content": None}:  # Ollama, for an empty reply.
                return httpx2.Response(200, json=body | {"content": []})
        return response


def _messages_only(request: APIRequest, call_next: CallNext) -> Any:
    if request.method.upper() != "GET" and request.path not in (MESSAGES, _COUNT):
        raise UserError(f"The spending cap cannot cover {request.path}, so it was not called.")
    return call_next(request)


class _Capped(Interceptor):
    def __init__(self, cap: SpendingCap, counter: anthropic.Anthropic) -> None:
        self._cap, self._counter = cap, counter

    def begin(self, body: Body) -> Attempt:
        body = sparing_the_answer(body)
        # If no usage ever comes back, as after a timeout, the reservation stays charged.
        self._cap.reserve(most := most_cost(body, self._size(body)))

        def settle(reply: Body) -> None:
            self._cap.settle(most, actual_cost(reply, body["model"]) or most)

        return Attempt(body, settle, partial(self._cap.settle, most, 0.0))

    def _size(self, body: Body) -> int:
        prompt = {k: body[k] for k in ("model", "system", "tools", "messages") if k in body}
        prompt["tools"] = [tool | {"defer_loading": False} for tool in body.get("tools") or []]
        if '"type": "document"' in to_json(body["messages"]):
            # Only the service can tell how long a PDF is. Counting is free.
            return self._counter.messages.count_tokens(**prompt).input_tokens
        return count_request(cast(Request, prompt))


def _local_only(request: APIRequest, call_next: CallNext) -> Any:
    model = cast(Body, request.json or {}).get("model")
    if model and not is_listed(model):
        raise UserError(f"Not sent: {model} is not a local model. {advice()}")
    return call_next(request)


def _count_by_asking(request: APIRequest, call_next: CallNext) -> Any:
    """Not every local server has `count_tokens`. A reply of one token gives the same number."""
    response = call_next(request)
    if request.path != _COUNT or response.status_code != 404:
        return response
    response = call_next(
        request.copy(url=MESSAGES, body=cast(Body, request.json) | {"max_tokens": 1})
    )
    if not response.http_response.is_success:
        return response
    size = prompt_tokens(response.http_response.json()["usage"])
    return anthropic.types.MessageTokensCount(input_tokens=size)


class _Tallied(Interceptor):
    def __init__(self, tally: TokenTally) -> None:
        self._tally = tally

    def begin(self, body: Body) -> Attempt:
        body = sparing_the_answer(body, is_local=True)
        return Attempt(body, lambda reply: self._tally.add(reply.get("usage") or {}))
