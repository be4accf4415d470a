"""Opening a file with FFmpeg so that it reads that file and nothing else."""

import stat
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias, TypeVar

import av
from av.audio.stream import AudioStream
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from scrubline.domain.errors import MediaError
from scrubline.media import dicom

Packet: TypeAlias = "av.Packet[VideoStream]"

MAX_REORDER_PACKETS = 32  # between a frame and the one shown next to it

# Playlists and image sequences are left out because they open other files.
# The sound formats are let in only so that they can be refused by name.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf,dv,ogg,wav,mp3,flac,aac"
_DICOM_FORMATS = "mov,mpegts,mpeg,mpegvideo"
_STILL_BRANDS = (b"avif", b"heic", b"heix", b"mif1")
_STILL_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")
_PLAYLIST_SIGNATURES = (b"#EXTM3U", b"ffconcat", b"[playlist]")
_MAX_READ_ERRORS = 100

_StreamT = TypeVar("_StreamT", VideoStream, AudioStream)


def file_size(path: Path) -> int:
    """The size in bytes of a regular file. Anything else is refused, as reading a pipe could block for ever."""
    try:
        status = path.stat()
    except OSError as error:
        raise unreadable(path, error) from error
    if not stat.S_ISREG(status.st_mode):
        raise MediaError(f"{path} is {'a folder' if stat.S_ISDIR(status.st_mode) else 'not a regular file'}.")
    return status.st_size


def unreadable(path: Path, error: OSError) -> MediaError:
    if isinstance(error, FileNotFoundError):
        return MediaError(f"{path} is missing. It may have been moved, or its drive disconnected.")
    return MediaError(f"{path} cannot be read: {error.strerror}.")


def open_video(path: Path, device: str = "") -> tuple[InputContainer, VideoStream]:
    """The open file, which the caller closes, and its main video stream. `device` names a hardware decoder."""
    head = _read_head(path)
    contents = dicom_contents(path)
    if contents is None and head[4:8] == b"ftyp" and head[8:12] in _STILL_BRANDS:
        raise MediaError(f"{path.name} is a still image, not a video.")
    try:
        # The prefix stops a name such as "concat:a.mp4" from choosing a protocol.
        source = f"file:{path.absolute()}"
        container = _open_dicom(path, contents) if contents else _open(source, _FORMATS, device=device)
    except (av.FFmpegError, ValueError) as error:
        raise MediaError(f"{path.name} {_why_unopenable(head)}.") from error
    try:
        return container, _main_stream(container, path.name)
    except MediaError:
        container.close()
        raise


def dicom_contents(path: Path) -> dicom.Contents | None:
    """None for a file of any other format."""
    try:
        return dicom.read_contents(path) if dicom.is_dicom(path) else None
    except OSError as error:
        raise unreadable(path, error) from error


def read_packets(container: InputContainer, stream: _StreamT, path: Path) -> "Iterator[av.Packet[_StreamT]]":
    """A stream's packets from where the container stands, reading on past damage."""
    errors = 0
    while errors < _MAX_READ_ERRORS:
        try:
            for packet in container.demux(stream):
                if packet.size:
                    errors = 0
                    yield packet
                elif packet.dts is None:
                    return  # PyAV's end marker. Asking for more fails if damage has made new streams appear.
            return
        except BlockingIOError:
            continue  # How a transport stream reports each 64 KiB of rubbish that it has skipped.
        except OSError as error:
            raise unreadable(path, error) from error
        except av.FFmpegError:
            errors += 1


def decode_tick(packet: Packet) -> int | None:
    return packet.pts if packet.dts is None else packet.dts


def _open(
    source: str | dicom.Stream, formats: str, forced: str | None = None, *, device: str = "", **options: str
) -> InputContainer:
    options |= {"format_whitelist": formats, "protocol_whitelist": "file"}
    hardware = HWAccel(device) if device else None
    return av.open(source, "r", forced, container_options=options, metadata_errors="replace", hwaccel=hardware)


def _open_dicom(path: Path, contents: dicom.Contents) -> InputContainer:
    try:
        stream = dicom.Stream(path, contents)
        if contents.jpeg_rate:
            return _open(stream, "mjpeg", "mjpeg", framerate=str(contents.jpeg_rate))
        return _open(stream, _DICOM_FORMATS)
    except (av.FFmpegError, ValueError) as error:
        raise MediaError(
            f"The video in the DICOM file {path.name} is damaged, incomplete, or a bare stream without timestamps."
        ) from error
    except OSError as error:
        raise unreadable(path, error) from error


def _read_head(path: Path) -> bytes:
    if file_size(path) == 0:
        raise MediaError(f"{path.name} is empty.")
    try:
        with path.open("rb") as file:
            return file.read(16)
    except OSError as error:
        raise unreadable(path, error) from error


def _why_unopenable(head: bytes) -> str:
    if head.startswith(_STILL_SIGNATURES):
        return "is a still image, not a video"
    if head.startswith(_PLAYLIST_SIGNATURES):
        return "is a playlist, not a video. Add the files that it lists"
    if head[4:8] == b"ftyp":
        return "is incomplete or damaged: its index is missing, as when a recording or a copy is interrupted"
    return "is not a video in a supported format, or is damaged"


def _main_stream(container: InputContainer, name: str) -> VideoStream:
    moving = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not moving:
        raise MediaError(f"{name} has sound but no video." if container.streams.audio else f"{name} holds no video.")
    decodable = [stream for stream in moving if stream.codec_context is not None]
    if not decodable:
        raise MediaError(f"{name} uses a video codec that is not supported.")
    return max(decodable, key=lambda stream: (bool(stream.disposition & Disposition.default), stream.width))
