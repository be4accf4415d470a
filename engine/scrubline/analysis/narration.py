"""Transcribing videos. It runs in a worker, and keeps its place in a file so that it can resume."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel, ValidationError

from scrubline.domain.case import Part
from scrubline.domain.errors import MediaError
from scrubline.domain.speech import Said, rejoined, sentences
from scrubline.formats.fields import write_text
from scrubline.jobs.progress import Meter, Report
from scrubline.media.probe import content_id
from scrubline.media.speech_sound import sound_blocks
from scrubline.models.packs import ModelPack, Role, open_pack
from scrubline.models.runtime import give_way
from scrubline.models.speech import RATE, Listener

_MOST_REPEATS = 2


class _Heard(BaseModel):
    """Of one file so far."""

    until_us: int = 0
    language: str = ""
    words: list[Said] = []


def transcribe_parts(report: Report, parts: Sequence[Part], cache: Path, language: str) -> tuple[str, list[list[Said]]]:
    """The model's name, and each part's sentences in its own time."""
    give_way()
    transcriber = Transcriber(open_pack(Role.SPEECH), cache, language)
    done_us = [transcriber.done_us(part) for part in parts]
    meter, found = Meter(report, "Transcribing", sum(part.duration_us for part in parts), sum(done_us)), []
    for at, part in enumerate(parts):

        def reach(until_us: int, at: int = at) -> None:
            done_us[at] = until_us
            meter.reach(sum(done_us))

        found.append(transcriber.sentences(part, reach))
    return transcriber.pack.source, found


class Transcriber:
    def __init__(self, pack: ModelPack, cache: Path, language: str = "") -> None:
        self.pack, self._cache, self._language = pack, cache, language
        self._listener = Listener(pack)

    def done_us(self, part: Part) -> int:
        return self._stored(part).until_us

    def sentences(self, part: Part, reach: Callable[[int], None]) -> list[Said]:
        heard = self._stored(part)
        if heard.until_us < part.duration_us:
            if content_id(part.path) != part.content_id:
                raise MediaError(f"{part.path} has changed since it was added, so it is no longer this case's video.")
            self._cache.mkdir(parents=True, exist_ok=True)
            self._listener.language = self._language or heard.language
            for start_us, end_us, wave in sound_blocks(part.path, heard.until_us, part.duration_us, RATE):
                for word in () if wave is None else self._listener.words(wave):
                    times = (min(start_us + time_us, end_us) for time_us in word[:2])
                    heard.words.append(Said(next(times), next(times), word.text))
                heard.until_us, heard.language = end_us, self._listener.language
                write_text(self._file(part), heard.model_dump_json())
                reach(end_us)
        return list(without_loops(sentences(rejoined(heard.words))))

    def _stored(self, part: Part) -> _Heard:
        with suppress(OSError, ValidationError):
            return _Heard.model_validate_json(self._file(part).read_bytes())
        return _Heard()

    def _file(self, part: Part) -> Path:
        key = f"{part.content_id} {self.pack.key} {self._language}"
        return self._cache / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def without_loops(said: Sequence[Said]) -> Iterator[Said]:
    """Whisper's loops say one thing over and over without drawing breath; a person who repeats an order pauses."""
    for _, group in groupby(said, lambda one: one.text.casefold()):
        same = list(group)
        unbroken = sum(one.end_us - one.start_us for one in same) >= 0.9 * (same[-1].end_us - same[0].start_us)
        yield from same[:_MOST_REPEATS] if unbroken else same
