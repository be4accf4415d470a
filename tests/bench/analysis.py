"""File to timeline and to twins, beside the stock pipeline in the same run. Needs the `bench` extra."""

import sys
import tempfile
from pathlib import Path

from scrubline.analysis.features import STEP_US
from scrubline.domain.case import Analysis
from scrubline.domain.intervals import SECOND
from scrubline.library import Library
from scrubline.models.frames import FrameEncoder
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import has_cuda
from tests.bench import stock
from tests.bench.footage import Kind, recording
from tests.bench.table import SCRUBLINE, Row, run, timed
from tests.cases import CHOLE
from tests.videos import frames_of

KINDS = {
    "5 min of 1080p H.264, keyframes 1 s apart": Kind(300),
    "5 min of 1080p H.264, keyframes 10 s apart": Kind(300, 10),
    "2 min of 4K HEVC, keyframes 1 s apart": Kind(120, 1, "libx265", 2160, bit_rate=25_000_000),
}


def add(video, *options):
    """Seconds and peak GB of the whole command, in an empty library, and the MB that the library then takes."""
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = run([SCRUBLINE, "--library", folder, "add", video, "--procedure", CHOLE, *options])
        with Library(folder) as library:
            assert library.cases()[0].analysis == (Analysis.FIRST_LOOK if options else Analysis.RECOGNISED)
        return seconds, peak, sum(path.stat().st_size for path in Path(folder).rglob("*")) / 1e6


def encoder_rate(data):
    encoder, pictures = FrameEncoder(open_pack(Role.FRAMES)), frames_of(data / "motion" / "clip-1.mp4", 0, 32, 1)
    encoder.encode(pictures[:4])
    return 2 * len(pictures) / timed(lambda: encoder.encode(2 * pictures))


def measure(data, work):
    videos = {name: recording(data, work, kind) for name, kind in KINDS.items()}
    rate = encoder_rate(data)
    yield Row("The encoder alone", f"{rate:.1f} frames a second")
    for name, video in videos.items():
        reader = stock.faster_reader(video)
        stock_seconds, _ = run([sys.executable, "-m", stock.__name__, reader, video])
        yield Row(f"**{name}**: stock", f"{stock_seconds:.0f} s, with {reader}")
        for what, options, least in (
            ("To a searchable timeline", ["--first-look"], 10),
            ("To twins and captions", [], 4),
        ):
            seconds, peak, _ = add(video, *options)
            ratio, least = stock_seconds / seconds, 2 if has_cuda() else least
            yield Row(
                what, f"**{ratio:.1f}x**: {seconds:.1f} s, {peak:.1f} GB", f"{least}x", ratio >= least and peak < 2
            )
        yield Row("Share of the encoder's limit", f"{KINDS[name].seconds * SECOND / STEP_US / rate / seconds:.0%}")
