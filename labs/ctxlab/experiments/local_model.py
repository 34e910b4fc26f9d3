"""A small open model on this machine, through transformers."""

import sys
import time
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from ctxlab.errors import UserError
from ctxlab.messages import Request, as_blocks, readable, text_of, user

SMOL = "HuggingFaceTB/SmolLM2-360M-Instruct"


class LocalModel:
    """A chat model, by its name on Hugging Face or from a folder. It always decodes greedily."""

    def __init__(self, source: str | Path = SMOL) -> None:
        try:
            import torch
            import transformers
            from huggingface_hub import snapshot_download
        except ImportError as error:
            raise UserError(
                "A local model needs the model extra. In the course's folder, run: "
                f'"{sys.executable}" -m pip install -e ".[model]"'
            ) from error
        folder = Path(source).expanduser()
        try:
            if not folder.is_dir():
                wanted = ["*.json", "*.txt", "*.jinja", "*.model", "model*.safetensors"]
                folder = Path(snapshot_download(str(source), allow_patterns=wanted))
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            self._model = transformers.AutoModelForCausalLM.from_pretrained(folder)
        except (OSError, ValueError) as error:
            raise UserError(f"The model {source} could not be loaded: {error}") from error
        if not self._tokenizer.chat_template:
            raise UserError(f"{source} is not a chat model. Choose one named Instruct or Chat.")
        self.about = {
            "model": str(source),
            "revision": folder.name if folder.parent.name == "snapshots" else "a local folder",
            "precision": str(self._model.dtype).removeprefix("torch."),
            "decoding": "greedy",
            "transformers": transformers.__version__,
            "torch": torch.__version__,
            "threads": torch.get_num_threads(),
        }

    def ask(self, question: str, system: str = "", max_tokens: int = 100) -> str:
        return self.replies([{"system": system, "messages": [user(question)]}], max_tokens)[0]

    def replies(self, requests: Sequence[Request], max_tokens: int) -> list[str]:
        """A request that ends with the assistant's message has that message continued."""
        prompts = {"input_ids": [self.tokens(request) for request in requests]}
        batch = self._tokenizer.pad(prompts, padding_side="left", return_tensors="pt")
        written = self._model.generate(**batch, max_new_tokens=max_tokens, do_sample=False)
        replies = written[:, batch["input_ids"].shape[1] :]
        return list(self._tokenizer.batch_decode(replies, skip_special_tokens=True))

    def tokens(self, request: Request) -> list[int]:
        """Calls and results become plain text, since small models have no form for them."""
        system = text_of(request.get("system"))
        chat = [{"role": "system", "content": system}] if system else []
        chat += [
            {"role": m["role"], "content": "\n".join(map(readable, as_blocks(m["content"])))}
            for m in request["messages"]
        ]
        is_begun = chat[-1]["role"] == "assistant"
        tokens: list[int] = self._tokenizer.apply_chat_template(
            chat,
            add_generation_prompt=not is_begun,
            continue_final_message=is_begun,
            return_dict=False,
        )
        if len(tokens) > (window := self._model.config.max_position_embeddings):
            raise UserError(f"This request has {len(tokens):,} tokens. The model takes {window:,}.")
        return tokens

    def time_after(self, previous: Request, request: Request) -> tuple[int, float]:
        """With `previous` in the KV cache: the tokens reused, and the CPU seconds for the rest."""
        before, tokens = self.tokens(previous), self.tokens(request)
        cache = self._read(before)
        reused = sum(takewhile(bool, map(int.__eq__, before[:-1], tokens[:-1])))
        cache.crop(reused - len(before))
        began = time.process_time()
        self._read(tokens[reused:], cache)
        return reused, time.process_time() - began

    def cache_after_edit(self, text: str, old: str, new: str) -> dict[str, Any]:
        """The KV cache's size, and how far each token's entry moves when one word changes."""
        first, second = (self._tokenizer.encode(t) for t in (text, text.replace(old, new, 1)))
        if len(first) != len(second):
            raise UserError(f"{old!r} and {new!r} must have the same number of tokens.")
        before, after = self._read(first).layers, self._read(second).layers
        _, heads, _, numbers = before[0].values.shape
        a, b = (
            layers[-1].values[0].transpose(0, 1).flatten(1).float() for layers in (before, after)
        )
        return {
            "layers": len(before),
            "numbers_per_token": 2 * len(before) * heads * numbers,
            "bytes_per_number": before[0].values.element_size(),
            "tokens": [self._tokenizer.decode([token]) for token in second],
            "moved": [round(share, 4) for share in ((a - b).norm(dim=1) / a.norm(dim=1)).tolist()],
        }

    def _read(self, tokens: list[int], cache: Any = None) -> Any:
        import torch

        with torch.inference_mode():
            output = self._model(torch.tensor([tokens]), cache=cache, logits_to_keep=1)
        return output.cache
