"""The command line (docs/commands.md). Nothing heavy is imported until a command has been parsed."""

from __future__ import annotations

import gc
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from scrubline.cli.parser import build_parser
from scrubline.cli.terminal import tell
from scrubline.domain.errors import ScrublineError

_YOUNG_OBJECTS = 20_000
"""Python's own 700 has it go through all the spans of an import again and again."""


def main(arguments: Sequence[str], open_window: Callable[[Path | None], int]) -> int:
    options = build_parser().parse_args(arguments)
    options.library = getattr(options, "library", None)
    try:
        if not options.run:
            return open_window(options.library)
        if options.worker:
            from scrubline.jobs.worker import started_ahead

            with started_ahead(options.worker):
                _run(options)
        else:
            _run(options)
        sys.stdout.flush()
    except (ScrublineError, OSError) as error:
        tell(f"scrubline: {error}")
        return 1
    except KeyboardInterrupt:
        tell("scrubline: cancelled")
        return 130
    return 0


def _run(options: Namespace) -> None:
    module, function = options.run.split(".")
    command = getattr(import_module(f"{__name__}.{module}"), function)
    if not gc.isenabled():  # As the launcher leaves it, for the imports.
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
    command(options)
