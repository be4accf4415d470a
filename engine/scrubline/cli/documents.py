"""The commands that write out what a timeline says."""

from __future__ import annotations

import json
from argparse import Namespace

from scrubline.formats.actdt import twin_fields
from scrubline.library import Library


def export(options: Namespace) -> None:
    with Library(options.library) as library:
        library.export_case(options.case, options.out)


def twins(options: Namespace) -> None:
    with Library(options.library) as library:
        print(json.dumps([twin_fields(twin) for twin in library.timeline(options.case).twins], indent=1))
