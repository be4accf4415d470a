"""The commands that write out what a recording shows."""

from __future__ import annotations

from argparse import Namespace

from scrubline.analysis.privacy.screening import Screening
from scrubline.cli.models import training_folder
from scrubline.cli.terminal import ProgressLine, tell
from scrubline.cli.times import time_of
from scrubline.domain.errors import FormatError
from scrubline.library import Library
from scrubline.media.picture import Box


def still(options: Namespace) -> None:
    time_us, masks = time_of(options.time, "SECONDS"), _masks(options)
    with Library(options.library) as library:
        _account(library.export_still(options.case, time_us, options.out, as_recorded=options.as_recorded, masks=masks))


def clip(options: Namespace) -> None:
    times_us, masks = (time_of(options.start, "START"), time_of(options.end, "END")), _masks(options)
    with Library(options.library) as library:
        saved = library.export_clip(
            options.case, *times_us, options.out, as_recorded=options.as_recorded, masks=masks, report=ProgressLine()
        )
    _account(saved)


def reel(options: Namespace) -> None:
    masks = _masks(options)
    with Library(options.library) as library:
        excerpts = library.collection(options.collection).excerpts
        saved = library.export_reel(
            excerpts, options.out, as_recorded=options.as_recorded, masks=masks, report=ProgressLine()
        )
    _account(saved)


def train(options: Namespace) -> None:
    out = training_folder(options)
    from scrubline.learning.privacy import train_privacy

    train_privacy(options.data, out, ProgressLine())


def evaluate(options: Namespace) -> None:
    from scrubline.learning.privacy import evaluate_privacy

    print(evaluate_privacy(options.data, ProgressLine()))


def _masks(options: Namespace) -> list[Box]:
    masks = []
    for text in options.mask or ():
        try:
            x0, y0, x1, y1 = map(float, text.split(","))
        except ValueError:
            raise FormatError(f"{text!r} is not a mask; write four fractions, such as 0,0,0.3,0.1") from None
        masks.append((x0, y0, x1, y1))
    return masks


def _account(screening: Screening) -> None:
    tell(" ".join([*screening.summary(), "Look it over before you share it."]))
