"""What the timeline of a case shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scrubline.domain.caption_check import checked
from scrubline.domain.captions import COMPOSED, compose_captions
from scrubline.domain.case import Case
from scrubline.domain.intervals import Range, RangeSet, hull, overlap, subtract
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Layer, Span, Track, meeting, reach, resolve, spans_of
from scrubline.domain.twin import TWIN_TRACKS, Twin, find_clips, twins_of


@dataclass(frozen=True)
class Timeline:
    case: Case
    procedure: Procedure
    layers: tuple[Layer, ...]
    """Each cut down to where it is the authority."""
    twins: tuple[Twin, ...]
    stored: tuple[Layer, ...] = field(default=(), compare=False, repr=False)
    """The layers that it was built from."""

    @staticmethod
    def build(case: Case, procedure: Procedure, layers: Sequence[Layer], last: Timeline | None = None) -> Timeline:
        """The twins and captions of `last` are used again wherever the layers have stayed the same."""
        written = [layer for layer in layers if layer.track == Track.CAPTIONS]
        shown = resolve([layer for layer in layers if layer.track != Track.CAPTIONS])
        spans = spans_of(shown, *TWIN_TRACKS)
        clips = find_clips(spans, case.duration_us)
        known = last._twins_under(layers) if last and last.case.id == case.id else {}
        if stale := [clip for clip in clips if clip not in known]:
            times = hull(stale)
            made = twins_of(meeting(spans, times), [clip for clip in clips if overlap(clip, times)])
            known = {(twin.start_us, twin.end_us): twin for twin in made} | known
        twins = tuple(known[clip] for clip in clips)
        captions = last._captions_of(twins) if last and last.procedure == procedure else {}
        composed = compose_captions(spans_of(shown, Track.PHASES), twins, procedure, captions)
        captioned = resolve([composed, *checked(written, twins, procedure)])
        timeline = Timeline(case, procedure, (*shown, *captioned), twins, tuple(layers))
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

    def _twins_under(self, layers: Sequence[Layer]) -> dict[Range, Twin]:
        """By clip, those that no layer reaches that has come or gone."""
        kept = set(map(id, layers)).intersection(map(id, self.stored))
        before, after = ([id(one) for one in own if id(one) in kept] for own in (self.stored, layers))
        changed = [one for one in (*self.stored, *layers) if id(one) not in kept and one.track in TWIN_TRACKS]
        touched = reach(changed)
        clips = {(twin.start_us, twin.end_us): twin for twin in self.twins if before == after}
        return {clip: twin for clip, twin in clips.items() if not (touched and overlap(clip, touched))}

    def _captions_of(self, twins: Sequence[Twin]) -> dict[Range, Span]:
        """The composed captions that come from none but these very twins."""
        kept = set(map(id, twins))
        gone = RangeSet()
        for twin in self.twins:
            if id(twin) not in kept:
                gone.add((twin.start_us, twin.end_us))
        composed = (span for span in self._by_track[Track.CAPTIONS] if span.origin == COMPOSED)
        return {span.range: span for span in composed if gone.outside(span.range) == [span.range]}
