"""A model on this machine is free. One that is only reached through this machine is not."""

import anthropic
import httpx2
import pytest

from ctxlab import live
from ctxlab.errors import UserError
from ctxlab.live import local
from ctxlab.messages import user
from ctxlab.notebook.mode import show_mode
from tests.live.support import ask, ollama

USAGE = {"input_tokens": 1000, "cache_read_input_tokens": 200, "output_tokens": 10}
NO_SUCH_ROUTE = {"error": "Unexpected endpoint or method."}


def llama_cpp(name, owner="llamacpp"):
    return {"/v1/models": {"data": [{"id": name, "owned_by": owner}]}}


def lm_studio(name, **fields):
    """It comes with an embedding model, and answers a route that it lacks with 200."""
    kinds = {"text-embedding-nomic-embed-text-v1.5": "embeddings", name: "llm"}
    listed = [
        {"id": id_, "type": kinds[id_], "compatibility_type": "gguf"} | fields for id_ in kinds
    ]
    return {"/api/v0/models": {"data": listed}, "/api/tags": NO_SUCH_ROUTE}


@pytest.mark.parametrize(
    ("pages", "model"),
    [
        (ollama("qwen3:4b", "phi4:latest"), "qwen3:4b"),
        (ollama("qwen3:4b", "phi4:latest"), "phi4"),
        (llama_cpp("smol.gguf"), ""),
        # Hosted copies of these two have a price.
        (ollama("deepseek-r1:8b"), "deepseek-r1:8b"),
        (lm_studio("openai/gpt-oss-20b"), "openai/gpt-oss-20b"),
    ],
)
def test_a_local_model_needs_no_key_and_shows_tokens(service, monkeypatch, capsys, pages, model):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CTXLAB_MODEL", model)
    monkeypatch.setenv("CTXLAB_CAP", "0")
    service.pages = pages
    service.reply_with(USAGE)
    assert ask().model == (model or "smol.gguf")
    ask(stream=True)
    assert str(live.meter()) == "Tokens in this kernel: 2,400 in and 20 out."
    show_mode("")
    shown = capsys.readouterr().out
    assert "free" in shown and "$" not in shown


@pytest.mark.parametrize(
    ("pages", "model"),
    [
        ({}, "qwen3:4b"),
        (llama_cpp("my-alias", owner="openai"), "my-alias"),
        ({"/v1/models": ["not", "a", "list", "of", "models"]}, "qwen3:4b"),
        (ollama("big:latest", remote_host="elsewhere"), "big"),
        (ollama("gpt-oss:120b-cloud"), "gpt-oss:120b-cloud"),
        (ollama("claude-next"), "claude-next"),
        (ollama("qwen3:4b"), "qwen3:8b"),
    ],
)
def test_an_unpriced_model_behind_a_gateway_is_refused(service, monkeypatch, pages, model):
    monkeypatch.setenv("CTXLAB_MODEL", model)
    service.pages = pages
    with pytest.raises(UserError, match="No price"):
        ask()
    assert service.posts == []


def test_claude_on_loopback_is_always_capped(service, monkeypatch):
    monkeypatch.setenv("CTXLAB_CAP", "0")
    service.pages = ollama(live.DEFAULT_MODEL)
    with pytest.raises(UserError, match="could cost"):
        ask()


def test_a_local_client_reaches_no_other_model_and_has_no_real_key(service):
    service.pages = ollama("qwen3:4b")
    service.reply_with(USAGE)
    ask()
    with pytest.raises(UserError, match="not a local model"):
        ask(model="claude-opus-5")
    assert len(service.posts) == 1
    assert "test-key" not in "".join(service.headers)


def test_a_server_on_another_machine_is_not_asked_or_trusted(service, monkeypatch):
    monkeypatch.setattr(local, "_is_this_machine", lambda url: False)
    service.pages = ollama("qwen3:4b")
    with pytest.raises(UserError, match="No price"):
        ask(model="qwen3:4b")
    assert service.headers == []


def test_which_addresses_are_this_machine():
    assert all(map(local._is_this_machine, ["http://LOCALHOST:1", "http://[::1]", "//127.0.0.2"]))
    others = ["", "http://localhost.invalid", "http://localhost@x.invalid", "//192.0.2.1", "//["]
    assert not any(map(local._is_this_machine, others))


def test_without_a_key_the_message_leads_to_a_local_model(service, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(UserError, match="Start yours"):
        live.client()
    service.pages = ollama("qwen3:4b", "phi4:latest")
    with pytest.raises(UserError, match=r"qwen3:4b, phi4:latest\. Choose with --model"):
        live.client()


@pytest.mark.parametrize("pages", [lm_studio("qwen3:4b"), ollama("all-minilm:latest", "qwen3:4b")])
def test_an_embedding_model_is_neither_chosen_nor_offered(service, pages):
    service.pages = pages
    assert live.model() == "qwen3:4b"
    assert "free: qwen3:4b." in local.advice()


def test_lm_studio_is_never_left_to_drop_part_of_a_conversation(service):
    service.pages = lm_studio("qwen3:4b", loaded_context_length=4096)
    service.reply_with(USAGE)
    answer, asked = service.answer, []

    def load_and_answer(request):
        asked.append(request)
        service.pages = lm_studio("qwen3:4b", loaded_context_length=4096)
        return answer(request)

    service.answer = load_and_answer
    ask()
    too_long = {"messages": [user("Hello " * 5000)]}
    with pytest.raises(UserError, match="context of 4,096"):
        ask(**too_long)
    assert len(asked) == 1, "It is not sent."
    service.pages = lm_studio("qwen3:4b")  # Not loaded, so only the reply can be refused.
    with pytest.raises(UserError, match="context of 4,096"):
        ask(**too_long)
    assert len(asked) == 2


def test_an_error_that_comes_with_status_200_is_an_error(service):
    service.pages = lm_studio("qwen3:4b")
    service.answer = lambda _: httpx2.Response(200, json=NO_SUCH_ROUTE)
    with pytest.raises(anthropic.NotFoundError, match="Unexpected endpoint"):
        ask()


@pytest.mark.parametrize(
    ("pages", "missing"),
    [
        (ollama("qwen3:4b"), httpx2.Response(404)),
        (lm_studio("qwen3:4b"), httpx2.Response(200, json=NO_SUCH_ROUTE)),
    ],
)
def test_a_server_without_count_tokens_still_counts(service, pages, missing):
    service.pages = pages
    service.reply_with(USAGE)
    answer = service.answer
    service.answer = lambda r: missing if "count" in r.url.path else answer(r)
    count = live.client().messages.count_tokens(model="qwen3:4b", messages=[user("Hello")])
    assert count.input_tokens == 1200


def test_a_local_model_has_room_to_think(service):
    service.pages = ollama("qwen3:4b")
    service.reply_with(USAGE)
    ask(max_tokens=300)
    assert service.posts[0]["max_tokens"] > 4000
    assert service.posts[0]["thinking"] == {"type": "disabled"}
