"""Pictures written to files."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.domain.errors import MediaError
from scrubline.jobs.writing import whole_file


def write_still(pixels: NDArray[np.uint8], out: Path) -> None:
    """Write RGB pixels as PNG or JPEG, by suffix, with no metadata. The file appears whole or not at all."""
    suffix = out.suffix.lower()
    if suffix not in (".png", ".jpg", ".jpeg"):
        raise MediaError(f"{out.name} must end in .png, .jpg or .jpeg.")
    # Encoding in memory avoids OpenCV's own file handling, which fails on accented paths on Windows.
    encoded, data = cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    if not encoded:
        raise MediaError(f"The picture for {out.name} cannot be encoded.")
    with whole_file(out, MediaError) as partial:
        partial.write_bytes(data.tobytes())
