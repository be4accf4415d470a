"""A library of cases. Each of its parts adds one family of calls."""

from scrubline.library.analysing import Analysing
from scrubline.library.captioning import Captioning
from scrubline.library.corrections import Corrections
from scrubline.library.deepening import Deepening
from scrubline.library.narrating import Narrating
from scrubline.library.retention import Retention
from scrubline.library.travelling import Travelling
from scrubline.library.video_language import VideoLanguage


class Library(
    Analysing,
    Captioning,
    Corrections,
    Deepening,
    Narrating,
    Retention,
    Travelling,
    VideoLanguage,
):
    """One process at a time may open a library; any of its threads may call it. Failures are `ScrublineError`s."""
