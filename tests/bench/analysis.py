"""File to timeline on 1080p H.264, beside the stock pipeline. Needs the `bench` extra.

python -m tests.bench.analysis ../shared/data/motion WORK_FOLDER
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from scrubline.models.fetch import source_folder
from scrubline.models.packs import Role

FPS = 25
SCRUBLINE = str(Path(sys.executable).with_name("scrubline"))


def encode_source(motion, out, keyframe_seconds, bit_rate=8_000_000):
    """The clips at 1080p, as a recorder would store them."""
    options = {"preset": "superfast", "x264-params": f"keyint={keyframe_seconds * FPS}:scenecut=0"}
    with av.open(out, "w") as container:
        stream = container.add_stream("libx264", FPS, options, width=1920, height=1080, bit_rate=bit_rate)
        number = 0
        for path in sorted(motion.glob("*.mp4")):
            with av.open(path) as clip:
                for frame in clip.decode(video=0):
                    large = av.VideoFrame.from_ndarray(frame.reformat(1920, 1080).to_ndarray(), "yuv420p")
                    large.pts, number = number, number + 1
                    container.mux(stream.encode(large))
        container.mux(stream.encode())


def repeat(source, out, times):
    """Neither pipeline notices that a picture has come before, so repeating the packets is fair to both."""
    with av.open(out, "w") as container:
        stream = None
        for turn in range(times):
            with av.open(source) as clip:
                video = clip.streams.video[0]
                stream = stream or container.add_stream_from_template(video)
                for packet in clip.demux(video):
                    if packet.dts is not None:
                        packet.pts += turn * video.duration
                        packet.dts += turn * video.duration
                        packet.stream = stream
                        container.mux(packet)


def frames_by_opencv(path):
    capture, number = cv2.VideoCapture(str(path)), 0
    while capture.grab():
        if number % FPS == 0:
            yield cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
        number += 1


def frames_by_decord(path):
    import decord

    reader = decord.VideoReader(str(path), width=224, height=224)
    for first in range(0, len(reader), 16 * FPS):
        frames = reader.get_batch(list(range(first, len(reader), FPS))[:16]).asnumpy()
        reader.seek(0)  # Otherwise it goes on decoding into memory while the model runs.
        yield from frames


READERS = {"OpenCV": frames_by_opencv, "decord": frames_by_decord}


def stock(path, reader):
    """One frame a second through transformers in fp32. It stops at the features, which favours it."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    model = transformers.SiglipVisionModel.from_pretrained(source_folder(Role.FRAMES)).eval()
    small = (cv2.resize(frame, (224, 224), interpolation=cv2.INTER_AREA) for frame in READERS[reader](path))
    with torch.inference_mode():
        while batch := [frame for _, frame in zip(range(16), small, strict=False)]:
            model(pixel_values=torch.from_numpy(np.stack(batch)).permute(0, 3, 1, 2) / 127.5 - 1)


def measure(command):
    """Seconds, and the peak of the memory that the process and its children hold together, in GB."""
    started, peak = time.monotonic(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(own.memory_info().rss for own in [process, *process.children(recursive=True)]))
        time.sleep(0.2)
    assert process.returncode == 0, command
    return round(time.monotonic() - started, 1), round(peak / 1e9, 2)


def measure_scrubline(video):
    with tempfile.TemporaryDirectory() as library:
        return measure([SCRUBLINE, "--library", library, "add", video, "--procedure", "laparoscopic cholecystectomy"])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("motion", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for keyframe_seconds, times, compare in ((1, 2, True), (10, 2, True), (1, 16, False)):
        source = options.work / f"source-{keyframe_seconds}.mp4"
        video = options.work / f"video-{keyframe_seconds}-{times}.mp4"
        if not source.exists():
            encode_source(options.motion, source, keyframe_seconds)
        if not video.exists():
            repeat(source, video, times)
        with av.open(video) as container:
            row = {"video seconds": container.duration / 1e6, "keyframe seconds": keyframe_seconds}
        row["seconds"], row["GB"] = measure_scrubline(video)
        if compare:
            for reader in READERS:
                call = f"from {__spec__.name} import stock; stock({str(video)!r}, {reader!r})"
                row[f"{reader} seconds"], row[f"{reader} GB"] = measure([sys.executable, "-c", call])
            row["times faster"] = round(min(row[f"{reader} seconds"] for reader in READERS) / row["seconds"], 1)
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
