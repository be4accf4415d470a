"""Offline review and search of surgical video. Scripts start at `scrubline.library.Library`."""
