"""The command line (docs/commands.md). Nothing heavy is imported until a command has been parsed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from scrubline.cli.parser import build_parser
from scrubline.cli.terminal import tell
from scrubline.domain.errors import ScrublineError


def main(arguments: Sequence[str], open_window: Callable[[Path | None], int]) -> int:
    options = build_parser().parse_args(arguments)
    options.library = getattr(options, "library", None)
    try:
        if not options.run:
            return open_window(options.library)
        module, function = options.run.split(".")
        getattr(import_module(f"{__name__}.{module}"), function)(options)
        sys.stdout.flush()
    except (ScrublineError, OSError) as error:
        tell(f"scrubline: {error}")
        return 1
    except KeyboardInterrupt:
        tell("scrubline: cancelled")
        return 130
    return 0
