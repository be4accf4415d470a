"""The API that the window, the command line and scripts all call (docs/api.md)."""

from scrubline.library.core import default_folder
from scrubline.library.intake import Outcome
from scrubline.library.library import Library
from scrubline.library.proposals import Proposal
from scrubline.library.recordings import Survey
from scrubline.library.timeline import Timeline

__all__ = ["Library", "Outcome", "Proposal", "Survey", "Timeline", "default_folder"]
