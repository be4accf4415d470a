"""Checking a model's file against its hash once, and again only when the file has been touched."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

_SMALL_BYTES = 1_000_000
"""Hashed every time. That costs nothing, and two quick writes can leave a small file with the same time."""

_passed: set[str] = set()
"""For a user who has nowhere to write."""


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(path: Path, digest: str, *, afresh: bool = False) -> bool:
    """A pass is remembered in the user's cache, since the models folder may be read-only."""
    status = path.stat()
    if status.st_size <= _SMALL_BYTES:
        return sha256(path) == digest
    seen = (digest, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    key = hashlib.sha256(repr(seen).encode()).hexdigest()[:32]
    mark = user_cache_path("scrubline", appauthor=False) / "verified" / key
    with suppress(OSError):
        if not afresh and (key in _passed or mark.exists()):
            return True
    intact = sha256(path) == digest
    with suppress(OSError):
        if intact:
            _passed.add(key)
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
        else:  # A failing disk changes bytes and leaves the times alone.
            _passed.discard(key)
            mark.unlink()
    return intact
