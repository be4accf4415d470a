"""Setting a case beside the others of its procedure."""

from __future__ import annotations

from scrubline.library.core import LibraryCore


class Comparing(LibraryCore):
    pass
