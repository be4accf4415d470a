"""The look of one frame, for search by frame."""

from __future__ import annotations

from functools import cache

from scrubline.analysis.sampling import DECODED_HEIGHT, picture_mask
from scrubline.domain.case import Part
from scrubline.formats.looks import Vectors
from scrubline.jobs.progress import Report
from scrubline.media.picture import Box, bounding_box, crop
from scrubline.media.recording import Recording
from scrubline.models.algebra import unit
from scrubline.models.frames import FrameEncoder
from scrubline.models.packs import Role, open_pack


def encode_frame(report: Report, part: Part, time_us: int, box: Box | None) -> Vectors:
    """A worker's job: the look of the frame at this time of the file. With no `box`, the picture is found first."""
    with Recording([part.video]) as recording:
        pixels = recording.frame_at(time_us, DECODED_HEIGHT).pixels
    pooled = _encoder().encode([crop(pixels, box or bounding_box(picture_mask(part)))]).pooled
    return unit(pooled[0])


@cache
def _encoder() -> FrameEncoder:
    return FrameEncoder(open_pack(Role.FRAMES))
