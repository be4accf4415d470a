"""What the timeline says at the playhead."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from PySide6.QtCore import QObject, Signal

from scrubline.domain.spans import Span, Track
from scrubline_desktop.state import ViewState

START = attrgetter("start_us")


class SpanIndex:
    """Spans are kept by their length in powers of two, so only those that start shortly before a time can hold it."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._by_length: defaultdict[int, list[Span]] = defaultdict(list)
        for span in sorted(spans, key=START):
            self._by_length[(span.end_us - span.start_us).bit_length()].append(span)

    def at(self, time_us: int) -> list[Span]:
        """In the order of their starts."""
        found: list[Span] = []
        for bits, spans in self._by_length.items():
            first, last = (bisect_right(spans, edge, key=START) for edge in (time_us - (1 << bits), time_us))
            found += (span for span in spans[first:last] if span.end_us > time_us)
        return sorted(found, key=START)


class Cues(QObject):
    changed = Signal()
    """The timeline has changed, or the playhead has entered or left a span."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._state = state
        self._tracks: dict[Track, tuple[list[Span], SpanIndex]] = {}
        state.timeline_changed.connect(self._read)
        state.playhead_moved.connect(self._follow)
        self._read()

    def on(self, track: Track) -> list[Span]:
        return [span for span in self._now if span.track == track]

    def _read(self) -> None:
        """An edit leaves most tracks as they were, and they keep their index."""
        for track in Track:
            spans = self._state.timeline.spans(track) if self._state.timeline else []
            if track not in self._tracks or spans != self._tracks[track][0]:
                self._tracks[track] = spans, SpanIndex(spans)
        self._now = self._at_playhead()
        self.changed.emit()

    def _at_playhead(self) -> list[Span]:
        return [span for _, index in self._tracks.values() for span in index.at(self._state.playhead_us)]

    def _follow(self) -> None:
        before, self._now = self._now, self._at_playhead()
        if self._now != before:
            self.changed.emit()
