"""The planner's language model, run by llama.cpp under a grammar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from scrubline.models.packs import ModelPack
from scrubline.models.runtime import cores
from scrubline_resources import ROOT

MOST_NEW_TOKENS = 200


NO_REVISION = "none"


def plan_prompt(procedure: str, turn: str) -> str:
    return f"{procedure}\n {turn}\n"


def revision_prompt(procedure: str, words: str, found: Sequence[str]) -> str:
    """Asks which of the twin entries that a search found, or which part of one, the words mean."""
    return f"{procedure}\nfound {'; '.join(found)}\n {words} ="


class LanguageModel:
    """The shipped model is tuned on the bare prompt; any other instruct model is told the plan language first."""

    def __init__(self, pack: ModelPack) -> None:
        from llama_cpp import Llama

        self._tuned = pack.built_here
        # Its threads spin while they wait for each other, so it crawls if analysis or the player takes one's core.
        threads = max(1, cores() // 2)
        self._llama = Llama(
            str(pack.folder / "model.gguf"),
            n_ctx=768 if self._tuned else 4096,
            n_gpu_layers=-1,
            n_threads=threads,
            n_threads_batch=threads,
            verbose=False,
        )

    def write(self, prompt: str, grammar: str) -> str:
        """The texts in the prompt must be `plain_words`, because llama.cpp obeys control tokens wherever they stand."""
        from llama_cpp.llama_grammar import LlamaGrammar

        options: dict[str, Any] = {
            "grammar": LlamaGrammar.from_string(grammar, verbose=False),
            "max_tokens": MOST_NEW_TOKENS,
            "temperature": 0,
        }
        reply: Any
        if self._tuned:
            reply = self._llama.create_completion(prompt, **options)
            return str(reply["choices"][0]["text"])
        instructions = (ROOT / "prompts" / "planner.txt").read_text("utf-8")
        reply = self._llama.create_chat_completion(
            [{"role": "system", "content": instructions}, {"role": "user", "content": prompt}], **options
        )
        return str(reply["choices"][0]["message"]["content"])
