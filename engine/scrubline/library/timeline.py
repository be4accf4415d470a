"""What the timeline of a case shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scrubline.domain.captions import compose_captions
from scrubline.domain.case import Case
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Layer, Span, Track, resolve, spans_of
from scrubline.domain.twin import Twin


@dataclass(frozen=True)
class Timeline:
    case: Case
    procedure: Procedure
    layers: tuple[Layer, ...]
    """Each cut down to where it is the authority."""
    twins: tuple[Twin, ...]

    @staticmethod
    def build(case: Case, procedure: Procedure, layers: Sequence[Layer], twins: Sequence[Twin]) -> Timeline:
        captions = compose_captions(spans_of(resolve(layers), Track.PHASES), twins, procedure)
        return Timeline(case, procedure, tuple(resolve([captions, *layers])), tuple(twins))

    def spans(self, *tracks: Track) -> list[Span]:
        """In time order: those on `tracks`, or all."""
        return spans_of(self.layers, *tracks)
