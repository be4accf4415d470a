"""Reading a recording where any frame of a stretch will do, such as the stretch under one pixel of the timeline."""

from __future__ import annotations

from scrubline.domain.errors import MediaError
from scrubline.media.decoder import Frame
from scrubline.media.recording import Recording


class Skimmed(Recording):
    def frame_within(self, time_us: int, slack_us: int, max_height: int | None) -> Frame:
        """A keyframe that starts at most `slack_us` later, which costs one frame's decoding; or else `frame_at`."""
        if not slack_us or not self._open or not self._open[0].start_us <= time_us < self._open[0].end_us:
            return self.frame_at(time_us, max_height)
        part, decoder = self._open
        start_us, end_us = time_us - part.start_us, min(time_us + slack_us + 1, part.end_us) - part.start_us
        try:
            return part.frame(decoder, decoder.cheapest_within(start_us, end_us, may_seek_ahead=True), max_height)
        except MediaError:
            self.close()
            raise
