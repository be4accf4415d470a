"""The commands that write out what a recording shows."""

from __future__ import annotations

from argparse import Namespace

from scrubline.domain.errors import FormatError
from scrubline.formats.fields import parse_time
from scrubline.library import Library


def still(options: Namespace) -> None:
    try:
        time_us = parse_time(options.time)
    except ValueError as error:
        raise FormatError(str(error)) from None
    with Library(options.library) as library:
        library.export_still(options.case, time_us, options.out, as_recorded=options.as_recorded)
