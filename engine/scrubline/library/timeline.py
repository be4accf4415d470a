"""What the timeline of a case shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from scrubline.domain.captions import COMPOSED, compose_captions
from scrubline.domain.case import Case
from scrubline.domain.intervals import Range, RangeSet, subtract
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
    def build(
        case: Case, procedure: Procedure, layers: Sequence[Layer], twins: Sequence[Twin], last: Timeline | None = None
    ) -> Timeline:
        """The captions of `last` are used again where its twins are still these."""
        written = [layer for layer in layers if layer.track == Track.CAPTIONS]
        shown = resolve([layer for layer in layers if layer.track != Track.CAPTIONS])
        known = last._captions_of(twins) if last and last.procedure == procedure else {}
        composed = compose_captions(spans_of(shown, Track.PHASES), twins, procedure, known)
        timeline = Timeline(case, procedure, (*shown, *resolve([composed, *written])), tuple(twins))
        timeline.spans(Track.PHASES)  # Sorts the tracks now, and not on the thread that shows them.
        return timeline

    def spans(self, *tracks: Track) -> list[Span]:
        """In time order: those on `tracks`, or all."""
        return list(self._by_track[tracks[0]]) if len(tracks) == 1 else spans_of(self.layers, *tracks)

    def uncovered(self, track: Track) -> list[Range]:
        """Where nothing and nobody has looked at the track as a whole, so that the lack of a span says nothing."""
        whole = (layer for layer in self.layers if layer.track == track and not layer.only)
        return subtract((0, self.case.duration_us), (piece for layer in whole for piece in layer.covered))

    @cached_property
    def _by_track(self) -> dict[Track, list[Span]]:
        return {track: spans_of(self.layers, track) for track in Track}

    def _captions_of(self, twins: Sequence[Twin]) -> dict[Range, Span]:
        """The composed captions that come from none but these very twins."""
        kept = set(map(id, twins))
        gone = RangeSet()
        for twin in self.twins:
            if id(twin) not in kept:
                gone.add((twin.start_us, twin.end_us))
        composed = (span for span in self._by_track[Track.CAPTIONS] if span.origin == COMPOSED)
        return {span.range: span for span in composed if gone.outside(span.range) == [span.range]}
