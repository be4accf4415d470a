"""Writing a file so that a failure or a stop leaves any earlier one whole."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scrubline.domain.errors import FormatError, ScrublineError


@contextmanager
def whole_file(path: Path, failure: type[ScrublineError] = FormatError) -> Iterator[Path]:
    """A hidden path to write to, which takes the place of `path` if the block ends well."""
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise failure(f"{path} cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            partial.unlink()
