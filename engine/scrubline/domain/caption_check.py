"""The one check on captions that a model writes, against the failures in "Watch and Learn", section 4.2."""

from __future__ import annotations

import re
import tomllib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cache
from typing import Any

from scrubline.domain.intervals import Range, merge
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, fold
from scrubline.domain.twin import Twin
from scrubline_resources import ROOT

_REPEATED_WORDS = 4
_STUTTER = re.compile(r"\b(\w+(?: \w+){0,2}) \1\b")


class Writer(StrEnum):
    TWIN = "twin"
    VLM = "vlm"
    CAPTIONER = "captioner"


WRITTEN = {
    Writer.VLM: Origin(OriginKind.MODEL, "written by the vision-language model"),
    Writer.CAPTIONER: Origin(OriginKind.MODEL, "written by the trained captioner"),
}


class Fault(StrEnum):
    EMPTY = "said nothing"
    SIZE = "stated a size"
    INSTRUMENT = "named an instrument that the timeline does not show"
    REPEATS = "repeated words"
    PHASE = "did not fit the phase"


@cache
def wording() -> dict[str, Any]:
    return tomllib.loads((ROOT / "captions.toml").read_text("utf-8"))


class CaptionCheck:
    def __init__(self, twins: Sequence[Twin], procedure: Procedure) -> None:
        self._twins, self._procedure = twins, procedure
        actions = (one for twin in twins for interval in twin.intervals for one in interval.actions)
        instruments = set(map(_words, {*procedure.instruments, *(one.subject.category for one in actions)}))
        self._meanings: dict[str, set[str]] = defaultdict(set)
        """For each name, the instruments that it may mean. That of a tissue means none."""
        for name, synonyms in procedure.entities.items():
            for word in (name, *synonyms):
                self._meanings[_words(word)] |= {_words(name)} & instruments
        for name in (*instruments, *(one for one in wording()["instruments"] if one not in self._meanings)):
            self._meanings[name].add(name)
        self._names, self._sizes = _any_of(self._meanings), _any_of(wording()["sizes"])
        self._phases = _any_of(map(_words, {*procedure.phases, *(twin.phase or "" for twin in twins)}))

    def during(self, window: Range) -> tuple[set[str], list[Entry]]:
        """The phases there, and all that goes on."""
        first = bisect_right(self._twins, window[0], key=lambda twin: twin.end_us)
        own = self._twins[first : bisect_left(self._twins, window[1], key=lambda twin: twin.start_us)]
        return {twin.phase or "" for twin in own}, [entry for twin in own for entry in twin.time_by_entry(window)]

    def fault(self, text: str, window: Range) -> Fault | None:
        words, (phases, entries) = _words(text), self.during(window)
        labels, present = set(map(_words, phases)), {_words(entry.subject) for entry in entries}
        if not words:
            return Fault.EMPTY
        # The timeline's own labels may hold a number, or a word of size.
        rest = _any_of(labels | present | {_words(entry.object) for entry in entries}).sub("", words)
        if any(map(str.isnumeric, rest)) or self._sizes.search(rest):
            return Fault.SIZE
        meant = (self._meanings[name] for name in self._names.findall(words))
        if any(own and not own & present for own in meant):
            return Fault.INSTRUMENT
        if _repeats(text):
            return Fault.REPEATS
        is_idle = any(fold(phase) in self._procedure.idle for phase in phases)
        return Fault.PHASE if is_idle or len(phases) > 1 or set(self._phases.findall(words)) - labels else None

    def passing(self, layer: Layer) -> Layer:
        """It covers no more than the captions that pass, so that elsewhere the composed ones stand."""
        spans = tuple(span for span in layer.spans if not self.fault(span.entry.label, span.range))
        return replace(layer, covered=tuple(merge(span.range for span in spans)), spans=spans)


def checked(layers: Sequence[Layer], twins: Sequence[Twin], procedure: Procedure) -> Sequence[Layer]:
    """Layers of captions as the twins now stand. People's and imported ones are not judged."""
    if not any(layer.origin in WRITTEN.values() for layer in layers):
        return layers
    check = CaptionCheck(twins, procedure)
    return [check.passing(layer) if layer.origin in WRITTEN.values() else layer for layer in layers]


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", fold(text)))


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """The longest name wins."""
    ordered = sorted(filter(None, names), key=lambda name: (-len(name), name))
    return re.compile(rf"\b({'|'.join(map(re.escape, ordered)) or '(?!)'})(?:e?s)?\b")


def _repeats(text: str) -> bool:
    words = _words(text).split()
    runs = [tuple(words[at : at + _REPEATED_WORDS]) for at in range(len(words) + 1 - _REPEATED_WORDS)]
    clauses = list(filter(None, map(_words, re.split(r"[.,;:!?\n]", text))))
    return len(set(runs)) < len(runs) or len(set(clauses)) < len(clauses) or bool(_STUTTER.search(" ".join(words)))
