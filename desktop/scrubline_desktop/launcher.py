"""The `scrubline` program: the command line, which opens the window when it is given no command."""

from __future__ import annotations

import gc
import io
import os
import sys
from pathlib import Path

from scrubline import cli
from scrubline.domain.errors import ScrublineError


def open_window(library: Path | None) -> int:
    gc.disable()  # Start-up makes little garbage. The window turns collection on again.
    try:
        from scrubline_desktop.app import run
    except ImportError as error:
        raise ScrublineError(f"the window cannot open ({error}); install the system libraries it needs") from error
    return run(library)


def mend_streams() -> None:
    """Windows gives a program without a console no streams, and a redirected one a code page that lacks most names."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif os.name == "nt" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def main() -> None:
    mend_streams()
    if getattr(sys, "frozen", False):
        import multiprocessing

        from scrubline.jobs.worker import FROZEN_FLAG, serve

        multiprocessing.freeze_support()  # Libraries start multiprocessing's helpers by running this program again.
        if sys.argv[1:] == [FROZEN_FLAG]:
            serve()
            return
    gc.disable()  # A quarter of the time of a command's imports. It turns collection on again.
    sys.exit(cli.main(sys.argv[1:], open_window))


if __name__ == "__main__":
    main()
