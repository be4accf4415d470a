"""The frames of one file by time, in microseconds from its first shown frame."""

from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from scrubline.domain.errors import MediaError
from scrubline.media.codec import Codec, Picture
from scrubline.media.container import MAX_REORDER_PACKETS
from scrubline.media.display import Display
from scrubline.media.packets import PacketReader

_MAX_PACKETS_BEFORE_A_PICTURE = 3000
# Up to this far ahead, reading on is about as cheap as a seek, and keeps what has been decoded.
_READ_ON_SECONDS = 10
# Other decoders ignore a request to skip frames, or read it only once.
_SKIPPING_CODECS = ("h264", "hevc", "mpeg1video", "mpeg2video")


@dataclass(frozen=True)
class Frame:
    """What is on screen during [start_us, end_us). Frames are shared: copy the pixels before changing them."""

    start_us: int
    end_us: int
    pixels: NDArray[np.uint8] = field(repr=False)  # height x width x RGB, as displayed


@dataclass(frozen=True)
class Shown:
    """A picture and its times, before the cost of converting it. The file's last one has no end."""

    start_us: int
    end_us: int | None
    picture: Picture
    following: Picture | None


class Decoder:
    """One thread at a time."""

    def __init__(self, path: Path, device: str = "") -> None:
        self.packets = PacketReader(path, device)
        self.codec = Codec(self.packets)
        self._pictures: deque[Picture] = deque()
        self._drained = False
        self._keys_sent: deque[int] = deque(maxlen=MAX_REORDER_PACKETS)
        """The latest keyframes that the codec has been given. With more threads it runs further ahead."""
        try:
            first = self._first_picture()
        except MediaError:
            self.close()
            raise
        self.origin_tick = first.tick
        self.display = Display(first, self.packets.stream.sample_aspect_ratio)
        # Anything from here on can be reached without a seek.
        self._position = first.tick
        # Whether each packet is a whole frame with its own display time. Interlaced video may have one per field.
        self._packets_are_frames = not (
            first.frame.interlaced_frame
            or self.packets.format == "mpeg"
            or (self.packets.lacks_pts and self.codec.reorders)
        )

    def close(self) -> None:
        self._pictures.clear()
        self.packets.close()

    def to_us(self, tick: int) -> int:
        # Rounding down lets both 0.066666 and 0.066667 land on the frame at 2/30 s.
        base = self.packets.time_base
        return (tick - self.origin_tick) * base.numerator * 1_000_000 // base.denominator

    def to_tick(self, time_us: int) -> int:
        """The last tick that `to_us` puts at or before this time."""
        base = self.packets.time_base
        return self.origin_tick + ((time_us + 1) * base.denominator - 1) // (base.numerator * 1_000_000)

    def shown_at(self, time_us: int) -> Shown:
        tick = self.to_tick(time_us)
        self._approach(tick, may_seek_ahead=True)
        return self._decode_exactly(tick)

    def cheapest_within(self, start_us: int, end_us: int, *, may_seek_ahead: bool) -> Shown:
        """A keyframe that starts in the span if there is one, else the picture on screen at its start."""
        first, last = self.to_tick(start_us), self.to_tick(end_us - 1)
        self._approach(first, may_seek_ahead=may_seek_ahead)
        if self._pictures and self._pictures[0].tick == first:
            return self._decode_exactly(first)
        if (sent := next((tick for tick in self._keys_sent if first <= tick <= last), None)) is not None:
            return self._decode_exactly(sent)
        keys = (p.pts for p in self.packets.ahead(last) if p.is_keyframe and not p.is_discard and p.pts is not None)
        key = next((tick for tick in keys if first <= tick <= last), None)
        if key is not None:
            self.packets.skip_to_keyframe(key)
            self._reset(key)
            shown = self._decode_keyframe(key)
            if shown is not None and shown.picture.tick <= last and not self.codec.started_gradually:
                return shown
            self._seek(first)
        return self._decode_exactly(first)

    def render(self, shown: Shown, max_height: int | None) -> NDArray[np.uint8]:
        try:
            return self.display.render(shown.picture, shown.following, max_height)
        except av.FFmpegError as error:
            raise MediaError(f"A frame of {self.packets.path.name} cannot be shown: {error.strerror}.") from error

    def _first_picture(self) -> Picture:
        for _ in range(_MAX_PACKETS_BEFORE_A_PICTURE):
            if self._pictures or self._drained:
                break
            self._decode_packet(None)
        if not self._pictures:
            raise MediaError(f"{self.packets.path.name} is damaged: no frame of it can be decoded.")
        return self._pictures[0]

    def _approach(self, tick: int, *, may_seek_ahead: bool) -> None:
        reach = max(_READ_ON_SECONDS * self.packets.second, 30 * self.packets.frame_ticks)
        read_to = self._pictures[-1].tick if self._pictures else self._position
        if tick < self._position or (may_seek_ahead and tick > read_to + reach):
            self._seek(tick)
        elif self.packets.skip_to_keyframe(tick):
            key = self.packets.peek(0)
            self._reset(key.pts if key is not None else None)

    def _seek(self, tick: int) -> None:
        self._reset(self.packets.seek(tick))

    def _reset(self, key_tick: int | None) -> None:
        self.codec.reset()
        self._pictures.clear()
        self._keys_sent.clear()
        self._drained = False
        self._position = self.origin_tick if key_tick is None else key_tick

    def _decode_exactly(self, tick: int) -> Shown:
        fresh = not self._pictures
        self._decode_from_usable_keyframe(tick)
        if fresh and self.codec.started_gradually and self._position > self.origin_tick:
            # FFmpeg can call an intra refresh complete one cycle too soon.
            self._seek(self._position - 1)
            self._decode_from_usable_keyframe(tick)
        self._position = self._pictures[0].tick
        return self._front()

    def _decode_from_usable_keyframe(self, tick: int) -> None:
        """A keyframe can be damaged, or give its first picture late (open GOPs, intra refresh): try earlier ones."""
        back = 1
        while not self._decode_past(tick):
            if back > 1 and self._position <= self.origin_tick:
                raise MediaError(f"{self.packets.path.name} cannot be decoded at {self.to_us(tick) / 1e6:.3f} s.")
            self._seek(self._position - back)
            back = max(2 * back, self.packets.second)

    def _decode_past(self, tick: int) -> bool:
        """Decode until the first picture held is the one on screen at `tick`, and its successor is known."""
        skip_before = None
        if self._packets_are_frames and self.codec.name in _SKIPPING_CODECS:
            times = (p.pts for p in self.packets.ahead(tick) if p.pts is not None and not p.is_discard)
            skip_before = max((time for time in times if time <= tick), default=None)
        pictures = self._pictures
        while True:
            while len(pictures) > 1 and pictures[1].tick <= tick:
                pictures.popleft()
            if pictures and pictures[0].tick > tick:
                return False
            if len(pictures) > 1 or self._drained:
                return bool(pictures)
            self._decode_packet(skip_before)

    def _decode_keyframe(self, tick: int) -> Shown | None:
        """The first picture from the keyframe that the reader stands at."""
        if not self._packets_are_frames:
            while len(self._pictures) < 2 and not self._drained:
                self._decode_packet(None)
            if not self._pictures:
                return None
            self._position = self._pictures[0].tick
            return self._front()
        # Draining gets the picture out without decoding its neighbours. The packet stays, for frames that need it.
        pictures = self.codec.decode(self.packets.peek(0)) + self.codec.decode(None)
        self._reset(tick)
        if not pictures or pictures[0].tick != tick:
            return None
        end = self.packets.next_shown_after(tick)
        return Shown(self.to_us(tick), None if end is None else self.to_us(end), pictures[0], None)

    def _decode_packet(self, skip_before: int | None) -> None:
        packet = self.packets.take()
        if packet is not None and packet.is_keyframe and not packet.is_discard and packet.pts is not None:
            self._keys_sent.append(packet.pts)
        passed = packet is not None and packet.pts is not None and skip_before is not None and packet.pts < skip_before
        self._pictures.extend(self.codec.decode(packet, wanted=not passed))
        self._drained = packet is None

    def _front(self) -> Shown:
        picture = self._pictures[0]
        following = self._pictures[1] if len(self._pictures) > 1 else None
        return Shown(self.to_us(picture.tick), self.to_us(following.tick) if following else None, picture, following)
