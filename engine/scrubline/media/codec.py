"""Packets in, pictures with display times out. Times are ticks of the stream's time base."""

from collections import deque
from dataclasses import dataclass
from fractions import Fraction

import av
from av.video.frame import PictureType

from scrubline.domain.errors import MediaError
from scrubline.media.container import Packet
from scrubline.media.packets import PacketReader


@dataclass(frozen=True)
class Picture:
    """A decoded frame that has not been converted for display."""

    tick: int
    frame: av.VideoFrame
    pixel_aspect: Fraction


class Codec:
    def __init__(self, packets: PacketReader) -> None:
        # The context outlives its container, so it stays valid when the reader opens the file again.
        self._context = packets.stream.codec_context
        self._context.thread_type = "AUTO"
        self._lacks_pts = packets.lacks_pts
        self._frame_ticks = packets.frame_ticks
        self._unclaimed: deque[int] = deque(maxlen=256)
        self._last_tick: int | None = None
        # Whether the first picture since a reset was a predicted one, as with intra refresh or a lost keyframe.
        self.started_gradually = False
        self.name = self._context.codec.canonical_name

    @property
    def reorders(self) -> bool:
        return self._context.has_b_frames

    def reset(self) -> None:
        self._context.flush_buffers()
        self._unclaimed.clear()
        self._last_tick = None

    def decode(self, packet: "Packet | None", *, wanted: bool = True) -> list[Picture]:
        """The pictures that this packet completes, in display order; for None, all that remain.

        A packet that is not wanted is decoded only if others depend on it. A damaged one gives nothing.
        """
        self._context.skip_frame = "DEFAULT" if wanted else "NONREF"
        if self._lacks_pts and packet is not None and packet.dts is not None:
            self._unclaimed.append(packet.dts)
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError as error:
            if self._context.is_hwaccel:  # The fault may be the card's, and then the frame must not pass for damaged.
                raise MediaError(f"The graphics card cannot decode this video: {error.strerror}.") from error
            return []
        pictures = []
        for index, frame in enumerate(frames):
            tick = self._claim_tick(frame, len(frames) - index) if self._lacks_pts else frame.pts
            if tick is None:
                tick = 0 if self._last_tick is None else self._last_tick + self._frame_ticks
            if self._last_tick is None:
                self.started_gradually = frame.pict_type == PictureType.P
            if self._last_tick is None or tick > self._last_tick:
                self._last_tick = tick
                pictures.append(Picture(tick, frame, Fraction(self._context.sample_aspect_ratio or 1)))
        return pictures

    def _claim_tick(self, frame: av.VideoFrame, frames_left: int) -> int | None:
        """Deal out decoding times in display order, for containers that store no display times.

        A frame carries the dts of the packet that pushed it out, which came a fixed number of packets after
        its own turn. Counting from there stays right when the decoder drops frames, as it does after a seek.
        """
        if frame.dts is None:
            passed = len(self._unclaimed) - frames_left
        elif frame.dts in self._unclaimed:
            passed = self._unclaimed.index(frame.dts) - self._context.reorder_depth
        else:
            passed = 0
        for _ in range(passed):
            self._unclaimed.popleft()
        return self._unclaimed.popleft() if self._unclaimed else None
