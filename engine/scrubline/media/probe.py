"""What a video file holds, found without reading all of it."""

import hashlib
import re
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from scrubline.domain.errors import MediaError
from scrubline.media.clock import clock_runs_backwards
from scrubline.media.container import Packet, dicom_contents, file_size, unreadable
from scrubline.media.decoder import Decoder
from scrubline.media.packets import PacketReader

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv", ".mxf", ".dv"}
    | {".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".vob"}
)

# Libraries store these ids, so changing either number would make every file unknown.
_ID_BLOCKS = 64
_ID_BLOCK_BYTES = 64 << 10

_LONGEST_US = 100 * 3600 * 1_000_000
_MAX_BLANK_PACKETS = 300


@dataclass(frozen=True)
class VideoInfo:
    duration_us: int  # what plays, whatever the header claims
    width: int  # as displayed: rotated, with square pixels
    height: int
    codec: str
    has_audio: bool
    warning: str | None
    made_at: datetime | None = None  # by the recorder's clock, which some read at the start and some at the end
    study: str = ""  # equal for the DICOM files of one patient's study; never stored


def probe(path: Path) -> VideoInfo:
    with closing(Decoder(path)) as decoder:
        packets = decoder.packets
        if packets.is_raw_stream and len(packets.container.streams.video) == 1 and clock_runs_backwards(path):
            raise MediaError(
                f"The clock of {path.name} restarts part-way, as when files are joined end to end. "
                "Add the original files as the parts of one case, or convert it to MP4."
            )
        claimed_us = _claimed_us(decoder)
        last_us, duration_us = _last_frame_us(decoder, claimed_us)
        if packets.format == "mov" and claimed_us is not None and last_us < claimed_us < duration_us - 2000:
            duration_us = claimed_us  # An edit list can end during a frame.
        has_audio = any(stream.codec_context is not None for stream in packets.container.streams.audio)
        warning = None
        slack_us = max(500_000, 2 * (duration_us - last_us))
        if not packets.is_raw_stream and claimed_us is not None and claimed_us > duration_us + slack_us:
            warning = (
                f"{path.name} may be incomplete: only {duration_us / 1e6:.1f} s of picture plays, "
                f"of the {claimed_us / 1e6:.1f} s that its header claims."
            )
        elif packets.cut_short:
            warning = f"{path.name} is incomplete: it breaks off after {duration_us / 1e6:.1f} s."
        display = decoder.display
        dicom = dicom_contents(path)
        made = (dicom.made_at, dicom.study) if dicom else (_made_at(packets), "")
        return VideoInfo(duration_us, display.width, display.height, decoder.codec.name, has_audio, warning, *made)


def content_id(path: Path) -> str:
    """A name for the file's content that survives moving and renaming, from at most 4 MiB of it."""
    size = file_size(path)
    digest = hashlib.sha256(size.to_bytes(8, "big"))
    try:
        with path.open("rb") as file:
            if size <= _ID_BLOCKS * _ID_BLOCK_BYTES:
                digest.update(file.read())
            else:
                for block in range(_ID_BLOCKS):
                    file.seek((size - _ID_BLOCK_BYTES) * block // (_ID_BLOCKS - 1))
                    digest.update(file.read(_ID_BLOCK_BYTES))
    except OSError as error:
        raise unreadable(path, error) from error
    return digest.hexdigest()


def _made_at(packets: PacketReader) -> datetime | None:
    with suppress(ValueError):
        made_at = datetime.fromisoformat(packets.container.metadata.get("creation_time", "")).replace(tzinfo=None)
        return made_at if made_at.year > 1980 else None  # A clock that was never set.
    return None


def _claimed_us(decoder: Decoder) -> int | None:
    """Where the header says that the picture ends."""
    packets = decoder.packets
    stream, container = packets.stream, packets.container
    if packets.format in ("mpegvideo", "mjpeg"):
        return None  # FFmpeg only guesses it from the bit rate.
    if packets.format == "avi" and stream.frames:
        # FFmpeg shortens an AVI's duration to suit the size of the file, but leaves this count of ticks alone.
        return decoder.to_us(stream.frames)
    if stream.duration and packets.format not in ("matroska", "asf"):
        return decoder.to_us((stream.start_time or 0) + stream.duration)
    # The remaining durations count from time zero, and only Matroska's tag leaves out sound that runs on.
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
        return decoder.to_us(0) + round((int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3])) * 1e6)
    return decoder.to_us(0) + container.duration if container.duration else None


def _last_frame_us(decoder: Decoder, claimed_us: int | None) -> tuple[int, int]:
    """The start and end of the last frame whose data is in the file."""
    packets = decoder.packets
    hint_us = claimed_us if claimed_us and 0 < claimed_us < _LONGEST_US else _LONGEST_US
    packets.seek(_near_end(packets, decoder.origin_tick, decoder.to_tick(hint_us)))
    start, length, blanks = decoder.origin_tick, packets.frame_ticks, 0
    while blanks < _MAX_BLANK_PACKETS and (packet := packets.take()) is not None:
        blanks = blanks + 1 if _is_blank(packet) else 0
        if blanks or packet.is_discard:
            continue
        if packet.pts is None:
            start += length
        elif packet.pts >= start:
            start, length = packet.pts, packet.duration or packets.frame_ticks
    return decoder.to_us(start), decoder.to_us(start + length)


def _near_end(packets: PacketReader, low: int, high: int) -> int:
    """A tick shortly before the data ends. An index can list frames that never reached the disk."""
    tick = high - packets.second
    while high - low > 2 * packets.second:
        packet = packets.peek(0) if packets.jump_near(tick) else None
        if packet is None or _is_blank(packet):
            high = tick
        elif packet.pts is not None and packet.pts < tick - 60 * packets.second:
            return packet.pts  # The seek stopped at the last keyframe there is.
        else:
            low = tick
        tick = (low + high) // 2
    return low


def _is_blank(packet: Packet) -> bool:
    """An interrupted copy can leave a file of full size that ends in zeros."""
    return packet.stream.codec_context.name != "rawvideo" and not any(memoryview(packet)[:64])
