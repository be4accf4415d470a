"""Memory and disk, from ten minutes of video to eight hours."""

from fractions import Fraction

from tests.bench.analysis import add
from tests.bench.footage import Kind, recording
from tests.bench.table import Row

HOURS = 8
RATE = Fraction(1, 16)
"""Each picture lasts eight steps, which saves encoding time. Every step is still stored, read and given a phase."""


def measure(data, work):
    kinds = [Kind(seconds, height=480, rate=RATE, bit_rate=20_000) for seconds in (600, HOURS * 3600)]
    (_, short, _), (_, long, megabytes) = (add(recording(data, work, kind)) for kind in kinds)
    is_flat, hourly = long < min(2, 1.25 * short), megabytes / HOURS
    yield Row(f"Peak memory, 10 min and {HOURS} h", f"{short:.2f} and {long:.2f} GB", "2 GB, and flat", is_flat)
    yield Row("The library's size for an hour of video", f"{hourly:.0f} MB", "100 MB", hourly < 100)
