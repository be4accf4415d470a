"""Whisper on CTranslate2, behind Silero's detector of voices. Neither needs torch."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import to_us
from scrubline.domain.speech import Said
from scrubline.models.packs import ModelPack
from scrubline.models.runtime import cores, has_cuda

RATE = 16_000

_VOICE = {"threshold": 0.5, "min_speech_duration_ms": 250, "min_silence_duration_ms": 1000, "speech_pad_ms": 300}
_NO_SPEECH = 0.6
_GUESSING, _DOUBTFUL = -1.0, -0.6
"""Mean log-probabilities of a token."""
_REPETITIVE = 2.4
"""Text that compresses by more than this is Whisper going round in a loop."""
_SURE_OF_LANGUAGE = 0.8


def is_speech(no_speech: float, log_probability: float, compression: float) -> bool:
    """By Whisper's own signs that it has made words up."""
    return compression <= _REPETITIVE and log_probability >= (_DOUBTFUL if no_speech > _NO_SPEECH else _GUESSING)


class Listener:
    """Whisper is loaded only once a voice is heard."""

    def __init__(self, pack: ModelPack, language: str = "") -> None:
        self._pack = pack
        self.language = language
        """Empty until it has been told or is sure."""

    def words(self, wave: NDArray[np.float32]) -> Iterator[Said]:
        """In time from the start of `wave`, which is mono at `RATE`."""
        from faster_whisper.vad import VadOptions, get_speech_timestamps

        if not get_speech_timestamps(wave, VadOptions(**_VOICE)):
            return
        if self.language and self.language not in self._whisper.supported_languages:
            raise ModelError(f"the speech model knows no language {self.language!r}; give a code such as en or de")
        segments, info = self._whisper.transcribe(
            wave,
            language=self.language or None,
            vad_filter=True,
            vad_parameters=dict(_VOICE),
            word_timestamps=True,
            # Sampling is how Whisper leaves a loop; hotter than this, it invents.
            temperature=(0.0, 0.3),
            # One invented phrase would otherwise prompt the next.
            condition_on_previous_text=False,
        )
        for segment in segments:
            if is_speech(segment.no_speech_prob, segment.avg_logprob, segment.compression_ratio):
                if info.language_probability >= _SURE_OF_LANGUAGE:
                    self.language = info.language
                yield from (Said(to_us(float(one.start)), to_us(float(one.end)), one.word) for one in segment.words)

    @cached_property
    def _whisper(self) -> Any:
        from faster_whisper import WhisperModel

        folder = self._pack.folder
        # Without its tokenizer, the library would try to download one.
        if missing := [name for name in ("model.bin", "tokenizer.json") if not (folder / name).is_file()]:
            raise ModelError(f"the speech model in {folder} has no {missing[0]}; convert it with CTranslate2")
        if has_cuda():
            # CUDA's libraries load on first use, and may be another version than CTranslate2 was built for.
            with suppress(RuntimeError, ValueError):
                model = WhisperModel(str(folder), "cuda", compute_type="auto", local_files_only=True)
                model.detect_language(np.zeros(RATE, np.float32))
                return model
        return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=cores(), local_files_only=True)
