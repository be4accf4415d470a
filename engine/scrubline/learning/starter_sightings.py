"""How well the starter heads' boxes, and the captions made from their timeline, match left-out frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scrubline.analysis.observations import observe
from scrubline.domain.captions import compose_captions
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Span, Track
from scrubline.domain.twin import build_twins
from scrubline.learning.box_metrics import Found, Labelled, ap50, average_precisions
from scrubline.learning.starter_data import Video
from scrubline.models.heads import Heads


class BoxScores:
    def __init__(self) -> None:
        self._truth: list[Labelled] = []
        self._found: dict[str, list[Found]] = {}

    def add(self, heads: Heads, video: Video, actions: Sequence[Span]) -> None:
        assert heads.actions
        self._truth += [frame.boxes for frame in video.frames.values()]
        found = {
            "Each frame's": _in_frames(heads, video),
            "Without the box head": _in_frames(replace(heads, actions=replace(heads.actions, boxes=None)), video),
            "The span's one box": [_on_timeline(actions, time) for time in video.times_us.tolist()],
        }
        for name, own in found.items():
            self._found.setdefault(name, []).extend(own)

    def lines(self) -> list[str]:
        rows = {
            name: {**average_precisions(found, self._truth), "mean": ap50(found, self._truth)}
            for name, found in self._found.items()
        }
        return [
            f"{'Boxes, AP50':34}{''.join(f'{column:>12}' for column in next(iter(rows.values())))}",
            *(f"{name:34}{''.join(f'{100 * ap:12.1f}' for ap in row.values())}" for name, row in rows.items()),
        ]


class CaptionScores:
    """Only captions with a labelled frame in their time can be judged."""

    def __init__(self, procedure: Procedure) -> None:
        self._procedure = procedure
        self._captions = self._named = self._labelled = self._right = 0

    def add(self, video: Video, found: dict[Track, list[Span]], end_us: int) -> None:
        twins = build_twins([span for spans in found.values() for span in spans], end_us)
        for caption in compose_captions(found[Track.PHASES], twins, self._procedure).spans:
            if frames := range(*np.searchsorted(video.times_us, caption.range)):
                labelled = {name for frame in frames for name in video.frames[frame].instruments}
                named = {name for name in self._procedure.instruments if f"the {name} " in caption.entry.label}
                self._captions += 1
                self._named += len(named)
                self._labelled += len(labelled)
                self._right += len(named & labelled)

    def lines(self) -> list[str]:
        return [
            f"Instruments named in {self._captions} captions that are right: {_share(self._right, self._named)}",
            f"Labelled instruments that those captions mention: {_share(self._right, self._labelled)}",
        ]


def _share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.1%} ({part} of {whole})"


def _in_frames(heads: Heads, video: Video) -> list[Found]:
    assert heads.actions
    seen = observe(heads, video.features)
    frames = zip(seen.boxes.tolist(), (seen.box_scores * seen.in_view[:, None]).tolist(), strict=True)
    return [list(zip(heads.actions.instruments, boxes, scores, strict=True)) for boxes, scores in frames]


def _on_timeline(actions: Sequence[Span], time_us: int) -> Found:
    going = (span for span in actions if span.start_us <= time_us < span.end_us)
    return [(one.entry.subject, one.subject_location.box, one.confidence or 0) for one in going if one.subject_location]
