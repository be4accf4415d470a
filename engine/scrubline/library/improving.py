"""Improving search with the library's labelled queries."""

from __future__ import annotations

from scrubline.library.studying import Studying


class Improving(Studying):
    pass
