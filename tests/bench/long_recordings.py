"""Memory and disk, from ten minutes of video to eight hours."""

from fractions import Fraction

from scrubline.analysis.features import STEP_US
from scrubline.domain.intervals import SECOND
from tests.bench.analysis import add
from tests.bench.footage import Kind, recording
from tests.bench.table import Row

HOURS = 8


def measure(data, work):
    """The files hold only the frames that analysis takes, since making all of eight hours' would take as long again."""
    kinds = [
        Kind(seconds, 1, height=480, rate=Fraction(SECOND, STEP_US), bit_rate=100_000)
        for seconds in (600, HOURS * 3600)
    ]
    (_, short, _), (_, long, megabytes) = (add(recording(data, work, kind)) for kind in kinds)
    reached = f"{short:.2f} GB and {long:.2f} GB"
    yield Row(f"Peak memory for 10 min and for {HOURS} h", reached, "under 2 GB, and flat", long < min(2, 1.25 * short))
    yield Row(
        "The library's size for an hour of video", f"{megabytes / HOURS:.0f} MB", "100 MB", megabytes < 100 * HOURS
    )
