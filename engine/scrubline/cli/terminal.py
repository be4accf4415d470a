"""Results, which go to standard output, and progress and messages, which go to standard error."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrubline.jobs.progress import Progress

LOG_SECONDS = 10


def printable(text: str) -> str:
    """Names and labels come from files, and must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def row(*cells: str) -> None:
    print("\t".join(map(printable, cells)), flush=True)


def tell(message: str) -> None:
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + printable(message), file=sys.stderr, flush=True)


class ProgressLine:
    """One line that rewrites itself on a terminal; in a log, a line now and then."""

    def __init__(self) -> None:
        self._logged_at = time.monotonic()

    def __call__(self, progress: Progress) -> None:
        if progress.fraction is None:
            tell(progress.text)
        elif sys.stderr.isatty():
            print(f"\r\x1b[K{progress.text if progress.fraction < 1 else ''}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._logged_at >= LOG_SECONDS:
            self._logged_at = time.monotonic()
            tell(progress.text)
