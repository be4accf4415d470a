"""Leaving out of a case and its labels what says whose operation it was."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath

from scrubline.domain.captions import COMPOSED
from scrubline.domain.case import Case
from scrubline.domain.spans import TEXT_TRACKS, Entry, Layer, Origin, OriginKind, Span, Track, entry_name, fold

REMOVED = "[name]"

_CASED = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u052f\u1e00-\u1fff"
"""Latin, Greek and Cyrillic letters and their accents. Other scripts may join a name to the next word."""
_WORD = re.compile(rf"[{_CASED}]+|\d+")
_UNCASED = re.compile(rf"[^\x00-\xbf{_CASED}\s\d\u2000-\u206f\u3000-\u3003\u30fb]{{2,}}")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_TITLES = frozenset({"dr", "doctor", "mr", "mrs", "ms", "miss", "mx", "prof", "professor", "sir", "nurse", "sister"})
_SHORTEST_NUMBER = 5
"""A shorter number in a name is a count or a year, which recurs innocently; a longer one may be a patient's."""

Words = tuple[str, ...]


@dataclass(frozen=True)
class Vocabulary:
    """Words that need not be a name, even where a name holds them."""

    clinical: frozenset[str]
    everyday: frozenset[str]


def words_of(text: str) -> Words:
    """Without case or accents."""
    return tuple(_key(word) for word in _WORD.findall(text))


def neutral_name(case: Case) -> str:
    return f"case-{case.id}"


class KnownNames:
    """The names that a case is known to hold. It cannot know of any other name in a text."""

    def __init__(self, case: Case, origins: Iterable[Origin], vocabulary: Vocabulary) -> None:
        self._case, self._vocabulary = case, vocabulary
        people, files = [case.surgeon], [part.path.stem for part in case.all_parts]
        for origin in origins:
            if origin.kind == OriginKind.PERSON:
                people.append(origin.name)
            elif origin.kind == OriginKind.IMPORT and origin.name != case.source:
                files.append(PureWindowsPath(origin.name).stem)
        title = "" if case.name == neutral_name(case) else case.name
        names = [form for name in (title, *people, *files) for form in (name, _HUMP.sub(" ", name))]
        self._people = {word for name in people for word in words_of(name)}
        self._words = {word for name in names for word in words_of(name) if _could_name(word)}
        wholes = {words for words in map(words_of, (*names, case.date)) if len(words) > 1 and len("".join(words)) > 3}
        self._wholes, self._longest = wholes, max(map(len, wholes), default=0)
        self._words |= {word for word in words_of(case.date) if word.isdigit() and _could_name(word)}
        self._suspect = self._words | {words[0] for words in wholes}
        self._uncased = {piece for name in names for piece in _UNCASED.findall(name)}

    def include(self, other: KnownNames) -> None:
        """From now on, leave out the other's names too."""
        self._people |= other._people
        self._words |= other._words
        self._wholes |= other._wholes
        self._suspect |= other._suspect
        self._uncased |= other._uncased
        self._longest = max(self._longest, other._longest)

    def case(self) -> Case:
        """Built from what may stay, so that a new field is left out until it is listed here."""
        case = self._case
        credit = self.scrub(case.source, people_only=True)
        return Case(case.id, neutral_name(case), case.duration_us, self.scrub(case.procedure), source=credit)

    def layers(self, layers: Iterable[Layer]) -> list[Layer]:
        return [self._layer(layer) for layer in layers if layer.track != Track.NOTES]

    def scrub(self, text: str, *, prose: bool = False, people_only: bool = False) -> str:
        """In `prose`, a capital can show that an ordinary word is a name. `people_only` spares other single words."""
        for piece in sorted((piece for piece in self._uncased if piece in text), key=len, reverse=True):
            text = text.replace(piece, "\0")
        found = list(_WORD.finditer(text))
        keys = tuple(_key(word[0]) for word in found)
        pieces, kept_from, at = [], 0, 0
        while at < len(found):
            count = keys[at] in self._suspect and (
                self._whole_name(found, keys, at)
                or ((keys[at] in self._people or not people_only) and self._is_name(found, keys, at, prose))
            )
            if count:
                pieces += [text[kept_from : found[at].start()], "\0"]
                kept_from = found[at + count - 1].end()
            at += count or 1
        return re.sub("\0(?:[ _-]?\0)*", REMOVED, "".join(pieces) + text[kept_from:])

    def _layer(self, layer: Layer) -> Layer:
        origin, prose = self._origin(layer.origin), layer.track in TEXT_TRACKS
        entries = {span.entry for span in layer.spans}
        clean = {entry: Entry(*(self.scrub(field, prose=prose) for field in entry)) for entry in entries}
        spans = tuple(replace(self._details(span), entry=clean[span.entry], origin=origin) for span in layer.spans)
        only = layer.only and (entry_name(spans[0].entry) if spans else fold(self.scrub(layer.only)))
        return Layer(layer.track, origin, layer.covered, spans, only=only)

    def _details(self, span: Span) -> Span:
        if not (span.sightings or span.subject_attribute or span.object_attribute):
            return span
        names = {name: self.scrub(name) for name in {one.name for one in span.sightings}}
        return replace(
            span,
            subject_attribute=self.scrub(span.subject_attribute),
            object_attribute=self.scrub(span.object_attribute),
            sightings=tuple(replace(one, name=names[one.name]) for one in span.sightings),
        )

    def _origin(self, origin: Origin) -> Origin:
        credited = origin.kind == OriginKind.IMPORT and origin.name == self._case.source
        if origin == COMPOSED:
            return origin
        kept = origin.name if credited or origin.kind == OriginKind.MODEL else ""
        return Origin(origin.kind, self.scrub(kept, people_only=True))

    def _whole_name(self, found: Sequence[re.Match[str]], keys: Words, at: int) -> int:
        """How many words from `at` spell a whole name."""
        for whole in (keys[at : at + length] for length in range(self._longest, 1, -1)):
            if whole in self._wholes and not self._vocabulary.clinical.issuperset(whole):
                capitals = all(word[0][0].isupper() for word in found[at : at + len(whole)])
                if capitals or self._people.issuperset(whole) or not all(map(self._is_ordinary, whole)):
                    return len(whole)
        return 0

    def _is_name(self, found: Sequence[re.Match[str]], keys: Words, at: int, prose: bool) -> bool:
        word, key = found[at], keys[at]
        if key not in self._words:
            return False
        if not self._is_ordinary(key):
            return True
        if at and keys[at - 1] in _TITLES and (key in self._people or word[0][0].isupper()):
            return True
        if not prose or not word[0].istitle() or (key in self._vocabulary.clinical and key not in self._people):
            return False
        starts_sentence = not at or any(mark in word.string[found[at - 1].end() : word.start()] for mark in ".!?:\n")
        return not starts_sentence or (key in self._people and word.string.startswith(",", word.end()))

    def _is_ordinary(self, key: str) -> bool:
        vocabulary, forms = self._vocabulary, (key, key.removesuffix("s"))
        return any(form in vocabulary.clinical or form in vocabulary.everyday for form in forms)


def _key(word: str) -> str:
    if word.isascii():
        return word.lower()
    return "".join(part for part in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(part))


def _could_name(word: str) -> bool:
    return len(word) >= (_SHORTEST_NUMBER if word.isdigit() else 2) and word not in _TITLES
