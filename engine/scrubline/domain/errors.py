"""Failures that a user can act on. The message names the cause and is shown as it is."""


class ScrublineError(Exception):
    """The base of every expected failure."""


class MediaError(ScrublineError):
    """A file cannot be read as video."""


class FormatError(ScrublineError):
    """A label, query or pack file cannot be read."""


class LibraryError(ScrublineError):
    """The library cannot do what was asked."""


class ModelError(ScrublineError):
    """A model is missing, damaged or does not fit its input."""


class Cancelled(ScrublineError):
    """The user stopped the work."""
