"""The sound of one file as 16-bit interleaved stereo, in step with its picture."""

from collections.abc import Iterator
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.stream import Disposition

from scrubline.media.container import open_video, read_packets
from scrubline.media.decoder import Decoder

AUDIO_RATE = 48_000
BYTES_PER_SAMPLE = 4  # both channels

_SILENCE_SAMPLES = AUDIO_RATE // 10
# Timestamps jitter, and correcting every small difference would click.
_DRIFT_SAMPLES = AUDIO_RATE * 30 // 1000
# A decoder needs a few packets to settle after a seek.
_WARM_UP_SECONDS = Fraction(1, 2)


def read_audio(path: Path, start_us: int, samples: int) -> Iterator[bytes]:
    """Exactly `samples` samples from `start_us` on, with silence wherever the file has no sound."""
    written = 0
    for position, data in _placed_chunks(path, start_us):
        if written and abs(position - written) <= _DRIFT_SAMPLES:
            position = written
        if position > written:
            yield from _silence(min(position, samples) - written)
            written = min(position, samples)
        fresh = data[(written - position) * BYTES_PER_SAMPLE :][: (samples - written) * BYTES_PER_SAMPLE]
        if fresh:
            written += len(fresh) // BYTES_PER_SAMPLE
            yield fresh
        if written == samples:
            return
    yield from _silence(samples - written)


def _silence(samples: int) -> Iterator[bytes]:
    for done in range(0, samples, _SILENCE_SAMPLES):
        yield bytes(min(_SILENCE_SAMPLES, samples - done) * BYTES_PER_SAMPLE)


def _placed_chunks(path: Path, start_us: int) -> Iterator[tuple[int, bytes]]:
    """Converted sound, each chunk with its position in samples after `start_us`."""
    container, video = open_video(path)
    with container:
        streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
        if not streams:
            return
        stream = max(streams, key=lambda stream: bool(stream.disposition & Disposition.default))
        with closing(Decoder(path)) as decoder:
            start = decoder.origin_tick * decoder.packets.time_base + Fraction(start_us, 1_000_000)
            # Indexes are built for the video, and the sound for a moment may be stored well before its picture.
            if start_us > 2_000_000:
                with suppress(av.FFmpegError):
                    container.seek(decoder.to_tick(start_us - 2_000_000), stream=video)
        yield from _resampled(_decoded(read_packets(container, stream, path), start - _WARM_UP_SECONDS), start)


def _decoded(packets: "Iterator[av.Packet[AudioStream]]", since: Fraction) -> Iterator[av.AudioFrame]:
    for packet in packets:
        if packet.pts is None or (packet.pts + (packet.duration or 0)) * packet.time_base >= since:
            with suppress(av.FFmpegError):  # A damaged packet becomes a gap.
                yield from packet.decode()


def _resampled(frames: Iterator[av.AudioFrame], start: Fraction) -> Iterator[tuple[int, bytes]]:
    resampler, source = av.AudioResampler(), None
    position = expected = 0
    for frame in frames:
        at = expected if frame.time is None else round((frame.time - start) * AUDIO_RATE)
        layout = (frame.format.name, frame.layout.name, frame.sample_rate)
        if layout != source or abs(at - expected) > _DRIFT_SAMPLES:
            resampler, source = av.AudioResampler("s16", "stereo", AUDIO_RATE), layout
            position = at
        frame.pts = None
        try:
            converted = resampler.resample(frame)
        except av.FFmpegError:
            source = None
            continue
        for chunk in converted:
            yield position, chunk.to_ndarray().tobytes()
            position += chunk.samples
        expected = position
