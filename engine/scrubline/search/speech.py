"""Growing windows of a transcript into the whole passages that answer a question."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.intervals import SECOND
from scrubline.search.lexicon import shipped_lexicon
from scrubline.search.similarity import Scored

CASE_WORDS_WEIGHT = 0.5
WINDOW_WORDS_WEIGHT = 0.7
NEXT_WINDOW_WEIGHT = 0.6
FADE = 0.7
"""Speech belongs to a passage while it stands out this much, as a share of the passage's best window."""
LULL_US = 30 * SECOND
SHOWING_US = 60 * SECOND
"""A speaker names a thing once and then shows it, so a passage lasts at least this long."""
VERBATIM = 0.5
"""The least score of a recording that says all of the question's words in one window."""
MOST_PER_CASE = 5
NEXT_PASSAGE_COST = 0.04


def spoken_passages(question: str, windows: Sequence[Scored]) -> Iterator[Scored]:
    """`windows` are whole cases, each in time order.

    A question names a topic, which picks the recording, and a detail, which picks the place in it. So words are
    weighed twice: by how few recordings use them, and by how few windows of one recording do.
    """
    stems = shipped_lexicon().stems
    asked = stems(question)
    cases = [list(own) for _, own in groupby(windows, lambda scored: scored[0].case_id)]
    said = [[asked & stems(passage.text) for passage, _ in own] for own in cases]
    counts = [Counter(word for words in own for word in words) for own in said]
    rarity = {word: math.log(1 + len(cases) / max(1, sum(word in own for own in counts))) for word in asked}
    for own, words, count in zip(cases, said, counts, strict=True):
        similarities = np.array([similarity for _, similarity in own])
        on_topic = sum(rarity[word] * n / (n + 1.5) for word, n in count.items()) / (sum(rarity.values()) or 1)
        score = (np.sort(similarities)[-3:].mean() + CASE_WORDS_WEIGHT * on_topic) / (1 + CASE_WORDS_WEIGHT)
        if asked and asked in words:
            score = max(score, VERBATIM)
        telling = {word: math.log(1 + len(own) / n) for word, n in count.items()}
        detail = np.array([sum(telling[word] for word in window) for window in words]) / (sum(telling.values()) or 1)
        for number, (first, peak, last) in enumerate(_stretches(own, similarities + WINDOW_WORDS_WEIGHT * detail)):
            start_us = own[first][0].start_us
            end_us = min(own[-1][0].end_us, max(own[last][0].end_us, start_us + SHOWING_US))
            yield replace(own[peak][0], start_us=start_us, end_us=end_us), float(score - NEXT_PASSAGE_COST * number)


def _stretches(windows: Sequence[Scored], fits: NDArray[np.float64]) -> Iterator[tuple[int, int, int]]:
    """The first, best and last window of each stretch that stands out, best stretch first."""
    free = fits - np.median(fits) + 1e-6
    for _ in range(MOST_PER_CASE):
        if free.max() <= 0:
            return
        sustained = np.where(free > 0, free + NEXT_WINDOW_WEIGHT * np.append(free[1:], 0), -np.inf)
        first = last = peak = int(sustained.argmax())
        while first and free[first - 1] >= FADE * free[peak]:
            first -= 1
        for n in range(peak, len(free)):
            if free[n] >= FADE * free[peak] and windows[n][0].start_us - windows[last][0].end_us <= LULL_US:
                last = n
        yield first, peak, last
        free[max(0, first - 1) : last + 3] = 0
