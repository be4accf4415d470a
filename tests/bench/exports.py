"""How long clips, stills and reports take from the command line, start-up included."""

import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.jobs.writing import whole_file
from scrubline.library import Library
from tests.bench.footage import Kind, recording
from tests.bench.table import SCRUBLINE, Row, run

KIND = Kind(60, 2)
PANEL_SECONDS = 20
PHASES = 7


def with_panel(source, work):
    """The start of a recording, beside a recorder's details, and with a running clock over the view."""
    path = work / f"panel-{PANEL_SECONDS}s.mp4"
    if path.exists():
        return path
    with whole_file(path) as partial, av.open(partial, "w", "mp4") as out, av.open(source) as video:
        stream = out.add_stream("libx264", KIND.rate, {"preset": "ultrafast", "crf": "20", "g": "50"})
        stream.width, stream.height = 1920, 1080
        for number, frame in zip(range(int(PANEL_SECONDS * KIND.rate)), video.decode(video=0), strict=False):
            planes = frame.to_ndarray()
            luma, chroma = planes[:1080], planes[1080:].reshape(1080, 960)
            luma[:, :400], chroma[:, :200] = 16, 128
            clock = f"10:42:{int(frame.time):02}"
            for row, words in enumerate(["EXAMPLE PATIENT", "ID 0000000", "2001-02-03", clock]):
                cv2.putText(luma, words, (20, 80 + 60 * row), cv2.FONT_HERSHEY_SIMPLEX, 1, 235, 2, cv2.LINE_AA)
            cv2.putText(luma, clock, (1300, 1020), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 235, 2, cv2.LINE_AA)
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(planes), "yuv420p")
            picture.pts = number
            out.mux(stream.encode(picture))
        out.mux(stream.encode())
    return path


def measure(data, work):
    source = recording(data, work, KIND)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        with Library(Path(folder, "library")) as library:
            library.add_videos([with_panel(source, work)], "panel")
            case = library.add_videos([source], "plain")[0].case
            each_us = KIND.seconds * SECOND // PHASES
            for phase in range(PHASES):
                library.add_span(case, Track.PHASES, phase * each_us, (phase + 1) * each_us, f"phase {phase + 1}")

        def row(name, command, out, *options, within=None):
            seconds, _ = run(
                [SCRUBLINE, "--library", f"{folder}/library", *command.split(), f"{folder}/{out}", *options]
            )
            return Row(name, f"{seconds:.1f} s", f"under {within} s" if within else "", not within or seconds < within)

        minute, panel = f"clip plain 0 {KIND.seconds}", f"clip panel 0 {PANEL_SECONDS}"
        yield row("A one-minute 1080p clip, checked and masked", minute, "a.mp4", within=KIND.seconds)
        yield row("The same, as recorded", minute, "b.mp4", "--as-recorded", within=KIND.seconds)
        yield row(f"{PANEL_SECONDS} s with a side panel and a running clock", panel, "c.mp4", within=PANEL_SECONDS)
        yield row("A 1080p still, checked and masked", "still plain 11", "a.png")
        yield row("The same, as recorded", "still plain 11", "b.png", "--as-recorded")
        yield row(f"A report with {PHASES} checked stills", "export plain", "a.pdf")
