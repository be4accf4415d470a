"""A video stream's packets in decoding order, with look-ahead and a seek that never overshoots.

Times here are ticks of the stream's own time base.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
from av.stream import Discard

from scrubline.domain.errors import MediaError
from scrubline.media.container import MAX_REORDER_PACKETS, Packet, decode_tick, open_video, read_packets
from scrubline.media.spikes import without_spikes

_MAX_WAITING_BYTES = 64 << 20
_MAX_WAITING_PACKETS = 4096
_AVI_CHUNK_HEADER_BYTES = 8


class PacketReader:
    def __init__(self, path: Path, device: str = "") -> None:
        self.path, self._device = path, device
        self._open()
        self.time_base = Fraction(self.stream.time_base or Fraction(1, 90_000))
        self.second = max(1, round(1 / self.time_base))
        self.frame_ticks = max(1, round(1 / (Fraction(self.stream.guessed_rate or 25) * self.time_base)))
        self.format = self.container.format.name.split(",")[0]
        # These containers stamp packets in decoding order, and say nothing of display order.
        self.lacks_pts = self.format in ("avi", "asf", "mpegvideo")
        # These have no index and no stated length, and a seek lands anywhere.
        self.is_raw_stream = self.format in ("mpegts", "mpeg")
        self.cut_short = False
        self._waiting: deque[Packet] = deque()
        self._restart()
        first = self.peek(0)
        if first is None:
            self.close()
            raise MediaError(f"{path.name} holds no frames.")
        self._first_identity = (first.pos, first.pts, first.size)
        self.first_tick = decode_tick(first) or 0

    def close(self) -> None:
        self._waiting.clear()
        # It refers back to this reader, which would leave the file for the garbage collector to free.
        self._source: Iterator[Packet] = iter(())
        self.container.close()

    def peek(self, index: int) -> "Packet | None":
        """A packet that has not been taken yet, or None past the end."""
        while index >= len(self._waiting):
            packet = next(self._source, None)
            if packet is None:
                return None
            self._waiting.append(packet)
        return self._waiting[index]

    def take(self) -> "Packet | None":
        return None if self.peek(0) is None else self._waiting.popleft()

    def ahead(self, tick: int) -> Iterator[Packet]:
        """The waiting packets that are decoded by `tick`, or as many as fit in the memory allowed."""
        size = 0
        for index in range(_MAX_WAITING_PACKETS):
            packet = self.peek(index)
            if packet is None or size > _MAX_WAITING_BYTES or (packet.dts is not None and packet.dts > tick):
                return
            size += packet.size
            yield packet

    def skip_to_keyframe(self, tick: int) -> bool:
        """Drop the packets before the last keyframe shown by `tick`. True if any went."""
        skipped = False
        while True:
            keys = (i for i, packet in enumerate(self.ahead(tick)) if i and _opens_by(packet, tick))
            index = next(keys, None)
            if index is None:
                return skipped
            for _ in range(index):
                self._waiting.popleft()
            skipped = True

    def next_shown_after(self, tick: int) -> int | None:
        """When the picture changes after `tick`, which is the time of the first waiting packet."""
        soonest = None
        for index in range(MAX_REORDER_PACKETS):
            packet = self.peek(index)
            if packet is None or (soonest is not None and packet.dts is not None and packet.dts >= soonest):
                break
            if packet.pts is not None and packet.pts > tick and not packet.is_discard:
                soonest = packet.pts if soonest is None else min(soonest, packet.pts)
        return soonest

    def seek(self, tick: int) -> int | None:
        """Stand at the last keyframe shown by `tick` and return its time, or None for the start of the file."""
        for attempt in count(1 if self.is_raw_stream else 0):
            aim = tick - (2**attempt - 1) * self.second
            if aim <= self.first_tick:
                self._rewind()
                if not self.skip_to_keyframe(tick):
                    return None
                break
            if self.jump_near(aim) and self._find_keyframe(tick):
                self.skip_to_keyframe(tick)
                break
        return self._waiting[0].pts

    def jump_near(self, tick: int) -> bool:
        """FFmpeg's own seek, which may land late or between keyframes. True if there is a packet there."""
        try:
            self.container.seek(tick, stream=self.stream)
        except av.FFmpegError:
            return False
        self._restart()
        if self.format == "mpeg":
            self._drop_mistimed()
        return self.peek(0) is not None

    def _drop_mistimed(self) -> None:
        # A program stream resumes inside a frame, and that fragment takes the next frame's timestamp.
        # Times are guessed from it until a later block of the file brings a new one.
        blocks = 0
        while (packet := self.peek(0)) is not None:
            blocks += packet.pos is not None
            if blocks > 2:
                return
            self.take()

    def _find_keyframe(self, tick: int) -> bool:
        while (packet := self.peek(0)) is not None and (packet.dts is None or packet.dts <= tick):
            if _opens_by(packet, tick):
                return True
            self.take()
        return False

    def _rewind(self) -> None:
        if not self.is_raw_stream and self.jump_near(self.first_tick):
            packet = self._waiting[0]
            if (packet.pos, packet.pts, packet.size) == self._first_identity:
                return
        stale = self.container
        self._open()
        self._restart()
        stale.close()

    def _open(self) -> None:
        self.container, self.stream = open_video(self.path, self._device)
        for stream in self.container.streams:
            if stream.index != self.stream.index:
                stream.discard = Discard.all

    def _restart(self) -> None:
        self._waiting.clear()
        self._source = self._demux()
        if self.is_raw_stream or self.format == "matroska":  # Their timestamps lie among the data and share its damage.
            self._source = without_spikes(self._source, max(2 * self.second, 20 * self.frame_ticks))

    def _demux(self) -> Iterator[Packet]:
        """Every packet, except a last one that the end of the file cuts through."""
        held = None
        for packet in read_packets(self.container, self.stream, self.path):
            if self.format == "avi":
                self._time_from_index(packet)
            if self.lacks_pts:
                packet.pts = packet.dts
            if held is not None:
                yield held
            held = packet
        if held is not None and held.is_corrupt:
            self.cut_short = True
        elif held is not None:
            yield held

    def _time_from_index(self, packet: Packet) -> None:
        # FFmpeg times an AVI by counting chunks, so each one lost to damage would make all later frames early.
        entries, chunk = self.stream.index_entries, (packet.pos or 0) - _AVI_CHUNK_HEADER_BYTES
        index = bisect_left(entries, chunk, key=lambda entry: entry.pos)
        if index < len(entries) and (entry := entries[index]).pos == chunk and entry.timestamp != packet.dts:
            packet.dts, packet.is_keyframe = entry.timestamp, entry.is_keyframe


def _opens_by(packet: Packet, tick: int) -> bool:
    return packet.is_keyframe and packet.pts is not None and packet.pts <= tick
