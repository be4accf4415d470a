"""Which case or stretch a person should look at next, so that Teach learns the most for their time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scrubline.domain.case import Case
from scrubline.domain.spans import Layer, OriginKind, Span, Track, spans_of
from scrubline.domain.teaching import LabelledCase


@dataclass(frozen=True)
class Check:
    case: Case
    reason: str
    span: Span | None = None
    """The guess that is likely to hold the most wrong time."""


def rank_checks(cases: Sequence[tuple[Case, Sequence[Layer]]]) -> list[Check]:
    """From resolved layers. Cases that are begun come first, then by how much of each is likely to be wrong."""
    ranked = []
    for case, layers in cases:
        track = Track.STEPS if spans_of(layers, Track.STEPS) and not spans_of(layers, Track.PHASES) else Track.PHASES
        labelled = LabelledCase.of(case, layers)
        if labelled.is_fair_test(track):
            continue
        guesses = [span for span in spans_of(layers, track) if span.origin.kind == OriginKind.MODEL]
        wrong = sum(map(_wrong_us, guesses)) / max(1, case.duration_us)
        if share := labelled.share(track):
            reason = f"{share:.0%} labelled. Confirm the rest so that it can test a model"
        else:
            reason = f"About {wrong:.0%} of its {track} may be wrong" if guesses else f"It has no {track} yet"
        ranked.append(
            ((-share, -wrong if guesses else -1), Check(case, reason, max(guesses, key=_wrong_us, default=None)))
        )
    return [check for _, check in sorted(ranked, key=lambda pair: pair[0])]


def _wrong_us(span: Span) -> float:
    return (span.end_us - span.start_us) * (1 - (0.5 if span.confidence is None else span.confidence))
