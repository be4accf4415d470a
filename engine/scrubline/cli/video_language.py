"""The commands for captions and the video-language model."""

from __future__ import annotations

from argparse import Namespace

from scrubline.cli.models import require_torch
from scrubline.cli.terminal import ProgressLine, printable, row, tell
from scrubline.cli.times import range_of
from scrubline.domain.captions import without_repeats
from scrubline.domain.intervals import clock, overlap
from scrubline.domain.spans import Track
from scrubline.domain.video_language import Request
from scrubline.library import Library


def caption(options: Namespace) -> None:
    within = range_of(options.between, "--between")
    with Library(options.library) as library:
        if options.by:
            tell(library.caption(options.case, options.by, ProgressLine(), within=within).text)
        spans = library.timeline(options.case).spans(Track.CAPTIONS)
    for span in without_repeats(one for one in spans if not within or overlap(one.range, within)):
        row(clock(span.start_us), span.origin.kind, span.entry.label)


def train(options: Namespace) -> None:
    require_torch()
    sources = not options.no_cases, tuple(options.pairs or ()), options.data
    request = Request(options.size, *sources, options.adapt, options.steps, options.text_weights, options.video_weights)
    with Library(options.library) as library:
        print(*map(printable, library.train_video_language(request, ProgressLine()).lines), sep="\n")


def evaluate(options: Namespace) -> None:
    require_torch()
    from scrubline.learning.video_language_eval import evaluate

    print(*evaluate(ProgressLine(), options.data, options.steps), sep="\n")


def show(options: Namespace) -> None:
    with Library(options.library) as library:
        if options.back:
            library.take_back_video_language()
        outcomes = library.video_language_models()
    for number, outcome in enumerate(outcomes, 1):
        print(f"Version {number}", *map(printable, outcome.lines), sep="\n  ")
    if not outcomes:
        tell("This library has no video-language model.")
