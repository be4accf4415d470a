"""Narrated videos, composed from espeak-ng's voice, drawn pictures and made-up theatre noise."""

import io
import re
import shutil
import subprocess
import wave
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from tests.conftest import lacking

RATE = 22_050
FPS = 2


@cache
def spoken(text, voice="en-us"):
    if not shutil.which("espeak-ng"):
        lacking("espeak-ng is not installed")
    command = ["espeak-ng", "-v", voice, "-s", "145", "--stdout", text]
    with wave.open(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)) as file:
        assert file.getframerate() == RATE
        return np.trim_zeros(np.frombuffer(file.readframes(10**8), np.int16)) / 32768


def noises(seconds):
    """What a theatre sounds like when nobody speaks."""
    time, random = np.arange(seconds * RATE) / RATE, np.random.default_rng(0)
    hiss = random.normal(0, 1, len(time))
    notes = 220 * 2 ** (random.choice([0, 2, 4, 7, 9, 12], 3 * seconds)[(time * 3).astype(int)] / 12)
    plucked = np.exp(-4 * (time * 3 % 1)) * sum(np.sin(2 * np.pi * notes * n * time) / n for n in range(1, 6))
    chord = sum(np.sin(2 * np.pi * pitch * time) for pitch in (110, 165, 277))
    gurgle = np.convolve(hiss, np.hanning(12), "same") * (1 + np.sin(2 * np.pi * (7 * time + np.sin(3 * time))))
    return {
        "hiss": 0.003 * hiss,
        "tone": 0.3 * np.sin(2 * np.pi * 440 * time),
        "beeps": 0.3 * np.sin(2 * np.pi * 880 * time) * (time % 0.8 < 0.12),
        "suction": 0.05 * gurgle * (time % 3 < 2.2),
        "music": 0.15 * plucked + 0.05 * chord + 0.1 * hiss * np.exp(-40 * (time * 1.5 % 1)),
    }


def sound_of(seconds, lines, voice="en-us"):
    """`lines` are texts by the second at which each starts."""
    sound = np.zeros(seconds * RATE)
    for start, text in lines.items():
        said = spoken(text, voice)
        sound[round(start * RATE) :][: len(said)] += said
    return sound


def tissue(number, size=(320, 256)):
    """A reddish texture that drifts from frame to frame."""
    coarse = np.random.default_rng(1).integers(0, 90, (24, 30, 1)) + np.array([140, 50, 50])
    return np.roll(cv2.resize(coarse.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC), 9 * number, axis=1)


def write_narrated(path, sound, picture=lambda number: tissue(number, (64, 48)), *, seconds=None, cues=(), first=0):
    """`sound` may be None. `cues` of start, end and text become a subtitle stream. The clock starts at `first` s."""
    seconds = seconds or len(sound) // RATE
    with av.open(str(path), "w") as output:
        video = output.add_stream("libx264", FPS, {"preset": "ultrafast", "g": "8"})
        video.height, video.width = picture(0).shape[:2]
        audio = None if sound is None else output.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="mono")
        packets = _subtitle_packets(output, path.suffix, cues, first) if cues else []
        for number in range(seconds * FPS):
            frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
            frame.pts, frame.time_base = first * FPS + number, Fraction(1, FPS)
            packets += video.encode(frame)
        packets += video.encode()
        if audio:
            frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "fltp", "mono")
            frame.sample_rate, frame.pts, frame.time_base = RATE, first * RATE, Fraction(1, RATE)
            packets += audio.encode(frame) + audio.encode()
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _subtitle_packets(output, suffix, cues, first):
    is_mp4 = suffix == ".mp4"
    stream = output.add_stream("mov_text" if is_mp4 else "subrip")
    stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
    stream.codec_context.subtitle_header = b"[Script Info]\nScriptType: v4.00+\n"
    packets = []
    for start, end, text in cues:
        packet = av.Packet(len(text.encode()).to_bytes(2) * is_mp4 + text.encode())
        packet.stream, packet.time_base = stream, Fraction(1, 1000)
        packet.pts = packet.dts = round((first + start) * 1000)
        packet.duration = round((end - start) * 1000)
        packets.append(packet)
    return packets


def subrip(*cues):
    def clock(seconds):
        return f"00:{int(seconds) // 60:02}:{seconds % 60:06.3f}".replace(".", ",")

    return "".join(f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1))


def word_error_rate(said, heard):
    truth, guess = (re.findall(r"[\w']+", text.lower()) for text in (said, heard))
    return Levenshtein.distance(truth, guess) / len(truth)
