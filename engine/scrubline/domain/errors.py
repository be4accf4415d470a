"""Failures that a user can act on. The message names the cause and is shown as it is."""

from threading import Event

LONGEST_MESSAGE = 1000


class ScrublineError(Exception):
    """The base of every expected failure."""

    def __str__(self) -> str:
        """A message may quote a file. The place comes before the quotation and the cause after it, so both stay."""
        message, kept = super().__str__(), LONGEST_MESSAGE // 4
        return message if len(message) <= LONGEST_MESSAGE else f"{message[:kept]} \u2026 {message[-kept:]}"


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


def stop_if(cancel: Event | None) -> None:
    if cancel and cancel.is_set():
        raise Cancelled("cancelled")
