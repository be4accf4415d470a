"""The stock pipeline: a frame a second, through transformers in fp32. It stops at the features, which favours it.

python -m tests.bench.stock READER VIDEO
"""

import sys
from itertools import islice

import cv2
import decord
import numpy as np

from scrubline.models.fetch import source_folder
from scrubline.models.packs import Role
from tests.bench.table import timed

BATCH = 16
SIZE = (224, 224)


def frames_by_opencv(path):
    capture, number = cv2.VideoCapture(path), 0
    rate = round(capture.get(cv2.CAP_PROP_FPS))
    while capture.grab():
        if number % rate == 0:
            small = cv2.resize(capture.retrieve()[1], SIZE, interpolation=cv2.INTER_AREA)
            yield cv2.cvtColor(small, cv2.COLOR_BGR2RGB)
        number += 1


def frames_by_decord(path):
    reader = decord.VideoReader(path, width=SIZE[0], height=SIZE[1])
    rate = round(reader.get_avg_fps())
    for first in range(0, len(reader), BATCH * rate):
        frames = reader.get_batch(list(range(first, len(reader), rate))[:BATCH]).asnumpy()
        reader.seek(0)  # Otherwise it goes on decoding into memory while the model runs.
        yield from frames


READERS = {"OpenCV": frames_by_opencv, "decord": frames_by_decord}


def faster_reader(path):
    """By the time that each takes for the first two batches."""
    return min(READERS, key=lambda name: timed(lambda: list(islice(READERS[name](str(path)), 2 * BATCH))))


def main(reader, path):
    import torch
    import transformers

    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = transformers.SiglipVisionModel.from_pretrained(source_folder(Role.FRAMES)).eval().to(device)
    frames = READERS[reader](path)
    with torch.inference_mode():
        while batch := list(islice(frames, BATCH)):
            pixels = torch.from_numpy(np.stack(batch)).to(device).permute(0, 3, 1, 2) / 127.5 - 1
            model(pixel_values=pixels).pooler_output.cpu()


if __name__ == "__main__":
    main(*sys.argv[1:])
