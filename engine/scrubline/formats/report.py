"""The case report, as PDF. The page is laid out by a Typst template, to which all text goes as data."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.domain.alignment import Stage, stages_of
from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Case
from scrubline.domain.colours import label_colour
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.procedure import Procedure
from scrubline.domain.ruler import ruler_step_us
from scrubline.domain.spans import Layer, OriginKind, Span, Track, spans_of
from scrubline.domain.statistics import Comparison, Figure, count_cases
from scrubline_resources import ROOT

MOST_LISTED = 200
"""Rows in any one table. The rest are counted."""

_STILL_WIDTH = 720
_TITLES = {Track.PHASES: "Phase", Track.STEPS: "Step", Track.ACTIONS: "Instrument"}


@dataclass(frozen=True)
class Still:
    """`pixels` is None where the picture must stay hidden."""

    stage: Stage
    time_us: int
    pixels: NDArray[np.uint8] | None


@dataclass(frozen=True)
class CaseReport:
    case: Case
    procedure: Procedure
    layers: Sequence[Layer]
    comparisons: Sequence[Comparison]
    stills: Sequence[Still]
    remarks: Sequence[str]
    """What was left out or left in, in sentences."""


def outline(layers: Sequence[Layer]) -> list[Stage]:
    """The coarsest division of a case that there is."""
    tracks = (Track.PHASES, Track.STEPS, Track.SCENES)
    return next(filter(None, (stages_of(spans_of(layers, track)) for track in tracks)), [])


def report_pdf(report: CaseReport) -> bytes:
    import typst  # A large library, which nothing else needs.

    try:
        pdf = typst.compile(ROOT / "report.typ", sys_inputs={"report": json.dumps(_fields(report))})
    except typst.TypstError as error:
        raise FormatError(f"the report cannot be laid out: {error.message}") from error
    assert isinstance(pdf, bytes)
    return pdf


def _fields(report: CaseReport) -> dict[str, Any]:
    case, procedure = report.case, report.procedure
    duration_us = max(1, case.duration_us)
    details = {"Case": case.name, "Date": case.date, "Surgeon": case.surgeon, "Length": clock(case.duration_us)}
    details["Tags"] = ", ".join(case.tags)
    kinds = {span.origin.kind for span in spans_of(report.layers, Track.PHASES, Track.STEPS, Track.ACTIONS)}
    details["Labels"] = sentence_case(", ".join(kind.wording.lower() for kind in OriginKind if kind in kinds))
    step_us = ruler_step_us(duration_us, 8)
    return {
        "title": sentence_case(case.procedure) or "Recording",
        "name": case.name,
        "details": [pair for pair in details.items() if pair[1]],
        "ribbon": [
            _named(stage.name, stage.guessed, procedure)
            | {"start": stage.start_us / duration_us, "width": (stage.end_us - stage.start_us) / duration_us}
            for stage in outline(report.layers)
        ],
        "marks": [span.start_us / duration_us for span in spans_of(report.layers, Track.EVENTS)[:MOST_LISTED]],
        "ticks": [(time_us / duration_us, clock(time_us)) for time_us in range(0, duration_us, step_us)],
        "tables": [_table(comparison, procedure) for comparison in report.comparisons],
        "lists": [
            {"title": track.capitalize(), "rows": [*map(_listed, spans[:MOST_LISTED])], "more": _more(len(spans))}
            for track in (Track.EVENTS, Track.NOTES)
            if (spans := spans_of(report.layers, track))
        ],
        "stills": [
            _named(still.stage.name, still.stage.guessed, procedure)
            | {"time": clock(still.time_us), "picture": None if still.pixels is None else _picture(still.pixels)}
            for still in report.stills
        ],
        "remarks": [*report.remarks, *([f"Source: {case.source}"] if case.source else [])],
    }


def _named(name: str, guessed: bool, procedure: Procedure) -> dict[str, Any]:
    return {"name": sentence_case(name), "colour": label_colour(name, procedure), "guessed": guessed}


def _table(comparison: Comparison, procedure: Procedure) -> dict[str, Any]:
    figures = comparison.figures[:MOST_LISTED]
    scale_us = max(SECOND, *(figure.greatest_us for figure in figures))

    def row(figure: Figure) -> dict[str, Any]:
        own, others = figure.own, figure.others
        fields = _named(figure.name, bool(own and own.guessed), procedure)
        if comparison.track == Track.ACTIONS:
            fields["colour"] = "#a7b3c4"  # A hue would seem to tie the instrument to the phase of that hue.
        quartiles = (others.lower_quartile_us, others.median_us, others.upper_quartile_us) if others else ()
        return fields | {
            "start": clock(own.first_us) if own else "",
            "time": comparison.own_text(figure),
            "bar": own.time_us / scale_us if own else 0,
            "spread": [time_us / scale_us for time_us in quartiles],
            "others": [clock(others.median_us), others.range_text, f"{others.cases:,}"] if others else ["", "", ""],
        }

    against = f"Against {count_cases(comparison.others, 'other ')} of this procedure in the library."
    counted = ["Time in view, with overlaps counted once."] if comparison.track == Track.ACTIONS else []
    return {
        "title": _TITLES[comparison.track],
        "compared": bool(comparison.others),
        "rows": [row(figure) for figure in figures],
        "more": _more(len(comparison.figures)),
        "note": " ".join([*counted, *([against] if comparison.others else []), *comparison.caveats]),
    }


def _listed(span: Span) -> list[str]:
    length = clock(span.end_us - span.start_us) if span.end_us - span.start_us >= SECOND else ""
    return [clock(span.start_us), length, sentence_case(span.entry.label) or "A drawing", span.origin.kind.wording]


def _more(count: int) -> str:
    return f"And {count - MOST_LISTED:,} more, which the CSV table lists." if count > MOST_LISTED else ""


def _picture(pixels: NDArray[np.uint8]) -> str:
    """A JPEG inside an SVG, which is text. So it reaches the template without being written to a file."""
    scale = min(1.0, _STILL_WIDTH / pixels.shape[1])
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])
    size = f'width="{small.shape[1]}" height="{small.shape[0]}"'
    image = f'<image {size} href="data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{image}</svg>'
