"""Average precision of boxes, as PASCAL VOC has measured it since 2010."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scrubline.media.picture import Box, iou

Found = Sequence[tuple[str, Box, float]]
"""One frame's answers: a name, its box and a score."""
Labelled = Sequence[tuple[str, Box]]


def average_precisions(found: Sequence[Found], truth: Sequence[Labelled], least_iou: float = 0.5) -> dict[str, float]:
    """From 0 to 1, for each name in `truth`. Both have an item for each frame."""
    names = sorted({name for frame in truth for name, _ in frame})
    return {name: _average_precision(name, found, truth, least_iou) for name in names}


def ap50(found: Sequence[Found], truth: Sequence[Labelled]) -> float:
    """The mean over the names in `truth`, from 0 to 1."""
    return float(np.mean(list(average_precisions(found, truth).values()) or 0))


def _average_precision(name: str, found: Sequence[Found], truth: Sequence[Labelled], least_iou: float) -> float:
    true = [[box for own, box in frame if own == name] for frame in truth]
    answers = [(score, n, box) for n, frame in enumerate(found) for own, box, score in frame if own == name]
    taken: set[tuple[int, int]] = set()
    hits = np.zeros(len(answers), bool)
    for rank, (_, frame, box) in enumerate(sorted(answers, key=lambda answer: -answer[0])):
        overlap, nearest = max(((iou(box, other), n) for n, other in enumerate(true[frame])), default=(0, 0))
        if overlap >= least_iou and (frame, nearest) not in taken:
            taken.add((frame, nearest))
            hits[rank] = True
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][hits].sum() / sum(map(len, true)))
