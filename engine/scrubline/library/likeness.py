"""Finding moments that look like a frame."""

from __future__ import annotations

from scrubline.library.core import LibraryCore


class Likeness(LibraryCore):
    pass
