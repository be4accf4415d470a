"""The planner's language model, run by llama.cpp under a grammar."""

from __future__ import annotations

import ctypes
import operator
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.errors import ModelError
from scrubline.models.packs import ModelPack
from scrubline.models.runtime import SpareCores, cores
from scrubline_resources import ROOT

MOST_NEW_TOKENS = 200
NO_REVISION = "none"
WIDTH = 8
"""Tokens checked at once. On a processor, llama.cpp is quick for one token or a multiple of this, and slow between."""
LEAST_GUESSED = 3
"""Fewer are quicker to write one by one."""
_TUNED_CONTEXT = 768

Guess = Callable[[str], str]
"""From what has been written to what may well follow."""


def plan_prompt(procedure: str, turn: str) -> str:
    return f"{procedure}\n {turn}\n"


def revision_prompt(procedure: str, words: str, found: Sequence[str]) -> str:
    """Asks which of the twin entries that a search found, or which part of one, the words mean."""
    return f"{procedure}\nfound {'; '.join(found)}\n {words} ="


class LanguageModel:
    """The shipped model is tuned on the bare prompt; any other instruct model is told the plan language first."""

    def __init__(self, pack: ModelPack) -> None:
        # Threads wait for each other hundreds of times a token. By default each wait may spin for milliseconds.
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
        import llama_cpp

        self._api: Any = llama_cpp
        self._tuned = pack.built_here
        self._spare, self._most_threads = SpareCores(), max(min(2, cores()), cores() // 2)
        self._llama: Any = llama_cpp.Llama(
            str(pack.folder / "model.gguf"),
            n_ctx=_TUNED_CONTEXT if self._tuned else 4096,
            n_batch=_TUNED_CONTEXT,
            n_gpu_layers=-1,
            flash_attn=self._tuned,
            verbose=False,
        )
        self._vocabulary = llama_cpp.llama_model_get_vocab(self._llama.model)
        self._read: list[int] = []
        """The tokens in the model's memory."""

    def write(self, prompt: str, grammar: str, guess: Guess = lambda written: "") -> str:
        """The texts in the prompt must be `plain_words`, because llama.cpp obeys control tokens wherever they stand."""
        self._spare.resume()
        if self._tuned:
            with self._grammar(grammar) as sampler:
                return self._complete(self._tokens(prompt), sampler, guess)
        self._fit_threads()
        instructions = (ROOT / "prompts" / "planner.txt").read_text("utf-8")
        reply = self._llama.create_chat_completion(
            [{"role": "system", "content": instructions}, {"role": "user", "content": prompt}],
            grammar=self._api.LlamaGrammar.from_string(grammar, verbose=False),
            max_tokens=MOST_NEW_TOKENS,
            temperature=0,
        )
        return str(reply["choices"][0]["message"]["content"])

    def _complete(self, prompt: list[int], sampler: Any, guess: Guess) -> str:
        """Greedy and speculative: a guessed token is kept only if it is the very one that the model chooses."""
        written: list[int] = []
        while len(written) < MOST_NEW_TOKENS:
            self._fit_threads()
            guessed = self._tokens(guess(self._text(written)))
            for logits, expected in zip(self._logits(prompt + written, guessed), [*guessed, None], strict=False):
                token = self._best_allowed(logits, sampler)
                if self._api.llama_vocab_is_eog(self._vocabulary, token):
                    return self._text(written)
                self._api.llama_sampler_accept(sampler, token)
                written.append(token)
                if token != expected:
                    break
        return self._text(written)

    def _logits(self, known: list[int], guessed: list[int]) -> NDArray[np.float32]:
        """(tokens, vocabulary): after the last known token, and after each guessed one that there is room for."""
        api, context = self._api, self._llama.ctx
        kept = sum(takewhile(bool, map(operator.eq, self._read, known[:-1])))
        new = len(known) - kept
        room = 0 if new == 1 and len(guessed) < LEAST_GUESSED else -new % WIDTH
        tokens = known + (guessed + [0] * WIDTH)[:room]  # What follows the guess is only padding.
        api.llama_memory_seq_rm(api.llama_get_memory(context), 0, kept, -1)
        self._read = known[:kept]
        unread = (api.llama_token * (new + room))(*tokens[kept:])
        batch = api.llama_batch_get_one(unread, len(unread))
        batch.logits = (ctypes.c_int8 * len(unread))(*[0] * (new - 1), *[1] * (room + 1))
        # llama.cpp ends the process over a batch that is too long.
        if len(tokens) > self._llama.n_batch or api.llama_decode(context, batch):
            raise ModelError("the question is too long for the planner")
        self._read = tokens
        return np.ctypeslib.as_array(api.llama_get_logits(context), (room + 1, self._llama.n_vocab()))

    def _best_allowed(self, logits: NDArray[np.float32], sampler: Any) -> int:
        """Putting every token to the grammar takes as long as the model does, so the best is tried alone first."""
        for tokens in (logits.argmax(0, keepdims=True), np.arange(len(logits))):
            candidates = np.zeros(len(tokens), self._api.llama_token_data)
            candidates["id"], candidates["logit"] = tokens, logits[tokens]
            pointer = candidates.ctypes.data_as(self._api.llama_token_data_p)
            self._api.llama_sampler_apply(sampler, self._api.llama_token_data_array(pointer, len(tokens), -1, False))
            if candidates["logit"].max() > -np.inf:
                break
        return int(tokens[candidates["logit"].argmax()])

    def _fit_threads(self) -> None:
        """A thread that shares its core with analysis or the player holds up all the others."""
        threads = min(self._spare.count(), self._most_threads)
        self._api.llama_set_n_threads(self._llama.ctx, threads, threads)

    @contextmanager
    def _grammar(self, rules: str) -> Iterator[Any]:
        sampler = self._api.llama_sampler_init_grammar(self._vocabulary, rules.encode(), b"root")
        if not sampler:
            raise ModelError("the planner's grammar was refused")
        try:
            yield sampler
        finally:
            self._api.llama_sampler_free(sampler)

    def _tokens(self, text: str) -> list[int]:
        return list(self._llama.tokenize(text.encode(), add_bos=False))

    def _text(self, tokens: list[int]) -> str:
        return str(self._llama.detokenize(tokens).decode(errors="ignore"))
