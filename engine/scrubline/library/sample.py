"""The drawn sample case, for trying Scrubline with no recording at hand."""

from __future__ import annotations

import shutil

from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library.library import Library
from scrubline.media.animation import read_script, write_animation
from scrubline_resources import ROOT

SAMPLE = ROOT / "sample"


def add_sample(library: Library, report: Report = ignore_progress) -> Case:
    """Draw the video into the library's folder and import its labels. Adding it again gives the same case."""
    folder = library.folder / "sample"
    try:
        folder.mkdir(exist_ok=True)
        shutil.copyfile(SAMPLE / "case.json", folder / "case.json")
    except OSError as error:
        raise LibraryError(f"the sample cannot be written to {folder}: {error.strerror}") from error
    if not (video := folder / "sample.mp4").exists():
        script = read_script(SAMPLE / "script.toml")
        write_animation(script, video, Meter(report, "Drawing the sample", script.seconds).reach)
    return library.import_files([folder / "case.json"])[0].case
