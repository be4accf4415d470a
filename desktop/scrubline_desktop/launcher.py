"""The `scrubline` program: the command line, which opens the window when it is given no command."""

from __future__ import annotations

import gc
import sys
from pathlib import Path

from scrubline import cli
from scrubline.domain.errors import ScrublineError
from scrubline.jobs.worker import FROZEN_FLAG, serve


def open_window(library: Path | None) -> int:
    gc.disable()  # Start-up makes little garbage. The window turns collection on again.
    try:
        from scrubline_desktop.app import run
    except ImportError as error:
        raise ScrublineError(f"the window cannot open ({error}); install the system libraries it needs") from error
    return run(library)


def main() -> None:
    if sys.argv[1:] == [FROZEN_FLAG]:
        serve()
    else:
        sys.exit(cli.main(sys.argv[1:], open_window))


if __name__ == "__main__":
    main()
