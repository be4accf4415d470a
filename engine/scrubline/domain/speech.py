"""What is said in a recording: words gathered into sentences, and a table's corrections to them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from scrubline.domain.intervals import SECOND

PAUSE_US = 2 * SECOND
LONG_US = 12 * SECOND
"""A sentence this long ends at a comma too, and at twice the length anywhere."""

_WORD_US = SECOND // 4
_FULL_STOP = re.compile(r"[.?!\u2026\u3002\uff1f\uff01][\"'\u201d\u2019)]*$")
_ABBREVIATION = re.compile(r"(?:dr|mr|mrs|ms|prof|vs|e\.g|i\.e)\.", re.IGNORECASE)
_WORD_GAP = r"[\s-]+"


class Said(NamedTuple):
    """A word's text starts with the space before it, where its language has one."""

    start_us: int
    end_us: int
    text: str


def spread(start_us: int, end_us: int, text: str) -> list[Said]:
    """The words of a subtitle, each with a share of its time by length."""
    words = [f" {word}" for word in text.split()]
    letters = list(accumulate(map(len, words), initial=0))
    times = [start_us + (end_us - start_us) * count // max(1, letters[-1]) for count in letters]
    return [Said(times[at], times[at + 1], word) for at, word in enumerate(words)]


def rejoined(words: Sequence[Said]) -> Iterator[Said]:
    """Whisper hears speech with the pauses cut out, and can time a sentence's first word just before the cut."""
    for at, word in enumerate(words):
        stranded = 0 < at < len(words) - 1 and _ends_sentence(words[at - 1].text) and not _ends_sentence(word.text)
        if stranded and word.start_us - words[at - 1].end_us < PAUSE_US < words[at + 1].start_us - word.end_us:
            yield Said(words[at + 1].start_us - _WORD_US, words[at + 1].start_us, word.text)
        else:
            yield word


def _ends_sentence(word: str) -> bool:
    return bool(_FULL_STOP.search(word.strip()) and not _ABBREVIATION.fullmatch(word.strip()))


def sentences(words: Iterable[Said]) -> list[Said]:
    """Divided by punctuation, and where the speaker pauses."""
    found: list[Said] = []
    goes_on = False
    for word in words:
        if goes_on and word.start_us - found[-1].end_us <= PAUSE_US:
            last = found[-1]
            found[-1] = Said(last.start_us, max(last.end_us, word.end_us), last.text + word.text)
        else:
            found.append(word)
        longest_us = LONG_US if word.text.endswith((",", ";", ":")) else 2 * LONG_US
        goes_on = not _ends_sentence(word.text) and found[-1].end_us - found[-1].start_us < longest_us
    return [one._replace(text=one.text.strip()) for one in found if one.start_us < one.end_us and one.text.strip()]


def phrase_key(heard: str) -> str:
    """Whisper varies in case, and in whether it joins words by a hyphen."""
    return re.sub(_WORD_GAP, " ", heard.replace("\u2019", "'")).strip().lower()


class Corrector:
    """Replaces whole words, the longest phrase first, in one pass: what it has put in is not corrected again."""

    def __init__(self, table: Mapping[str, str]) -> None:
        rules = {key: meant for heard, meant in table.items() if (key := phrase_key(heard))}
        keys = sorted(rules, key=len, reverse=True)
        self._meant = [rules[key] for key in keys]
        phrases = (_WORD_GAP.join(map(re.escape, key.split())).replace("'", "['\u2019]") for key in keys)
        either = "|".join(f"({phrase})" for phrase in phrases) or "(?!)"
        self._pattern = re.compile(rf"(?<!\w)(?<!\w['\u2019])(?:{either})(?!\w|['\u2019](?!s\b)\w)", re.IGNORECASE)

    def __call__(self, text: str) -> str:
        def replacement(found: re.Match[str]) -> str:
            meant = self._meant[(found.lastindex or 1) - 1]
            starts_sentence = text[: found.start()].rstrip()[-1:] in ("", ".", "?", "!")
            return meant[:1].upper() + meant[1:] if starts_sentence and found[0][0].isupper() else meant

        return self._pattern.sub(replacement, text)
