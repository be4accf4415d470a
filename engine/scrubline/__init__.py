"""Offline review and search of surgical video. Scripts start at `scrubline.library.Library`."""

__version__ = "0.1.0"
