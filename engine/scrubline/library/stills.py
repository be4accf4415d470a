"""Saving the frame that is on screen at a time."""

from __future__ import annotations

from pathlib import Path

from scrubline.analysis.features import picture_mask
from scrubline.domain.case import Case
from scrubline.media.export import write_still
from scrubline.media.picture import black_out
from scrubline.media.recording import Recording


def write_case_still(case: Case, time_us: int, out: Path, *, as_recorded: bool) -> None:
    """Unless `as_recorded`, all that lies outside the endoscope's picture is black: recorders write names there."""
    with Recording(case.videos) as recording:
        pixels = recording.frame_at(time_us).pixels
    if not as_recorded:
        part = [part for part, start_us in case.part_starts if start_us <= time_us][-1]
        pixels = black_out(pixels, picture_mask(part))
    write_still(pixels, out)
