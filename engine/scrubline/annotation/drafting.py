"""Drafting queries from a timeline (docs/drafts.md)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from scrubline.domain.annotation import Draft, Evidence, Moment
from scrubline.domain.intervals import Range, overlap
from scrubline.domain.spans import Layer, Track, spans_of


def draft_case(case_id: str, layers: Sequence[Layer], times: Range | None) -> list[Draft]:
    found: dict[str, list[Moment]] = defaultdict(list)
    for span in spans_of(layers, Track.PHASES, Track.STEPS):
        found[span.entry.label].append(Moment(case_id, *span.range))
    return [
        Draft((text,), "direct", case_id, tuple(own), text, tuple(Evidence(one, text) for one in own), "rules")
        for text, own in found.items()
        if not times or any(overlap(times, one.range) for one in own)
    ]
