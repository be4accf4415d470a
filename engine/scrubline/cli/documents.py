"""The commands that write out what a timeline says."""

from __future__ import annotations

import json
from argparse import Namespace

from scrubline.cli.terminal import tell
from scrubline.formats.actdt import twin_fields
from scrubline.formats.analysed_case import ANALYSED
from scrubline.library import Library
from scrubline.library.documents import LEFT_OUT
from scrubline.library.travelling import IDENTIFIED


def export(options: Namespace) -> None:
    with Library(options.library) as library:
        if options.out.suffix.lower() == ANALYSED.suffix:
            library.export_analysed(options.case, options.out)
            tell(f"The file holds {IDENTIFIED}.")
            return
        library.export_case(
            options.case,
            options.out,
            identified=options.identified,
            as_recorded=options.as_recorded,
            transcript=options.transcript,
        )
    if not options.identified:
        tell(f"Left out: {LEFT_OUT}; --identified keeps them.")


def twins(options: Namespace) -> None:
    with Library(options.library) as library:
        library.permit_export([options.case], identified=True)
        print(json.dumps([twin_fields(twin) for twin in library.timeline(options.case).twins], indent=1))
