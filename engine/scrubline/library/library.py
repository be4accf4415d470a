"""A library of cases. Each of its parts adds one family of calls."""

from scrubline.library.analysing import Analysing
from scrubline.library.corrections import Corrections
from scrubline.library.deepening import Deepening
from scrubline.library.narrating import Narrating
from scrubline.library.recordings import Recordings
from scrubline.library.retention import Retention
from scrubline.library.video_language import VideoLanguage


class Library(
    Analysing,
    Corrections,
    Deepening,
    Narrating,
    Recordings,
    Retention,
    VideoLanguage,
):
    """One process at a time may open a library; any of its threads may call it. Failures are `ScrublineError`s."""
