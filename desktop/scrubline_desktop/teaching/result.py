"""What the last Teach found, in plain words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtWidgets import QFrame, QWidget

from scrubline.domain.case import Case
from scrubline.domain.intervals import SECOND
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Track
from scrubline.domain.statistics import count_cases
from scrubline.domain.teaching import Lesson, Verdict
from scrubline_desktop.teaching.plots import Confusion, Ribbons
from scrubline_desktop.teaching.readiness import OpenCase
from scrubline_desktop.widgets.basics import Glyph, Item, Text, column, frame, row
from scrubline_desktop.widgets.controls import empty_state

_RIVALS = {"new": "New model", "old": "Old model", "elapsed": "Guessing from elapsed time"}
_CARD = (16, 14, 16, 14)


def result_view(lesson: Lesson | None, procedure: Procedure, cases: Mapping[str, Case], open_case: OpenCase) -> QWidget:
    if not lesson:
        advice = "Teach tests a new model on cases that it has not seen, and uses it only if it is better."
        return empty_state("page-teach", "No result yet", advice)
    parts: list[Item] = [_summary(verdict) for verdict in lesson.verdicts]
    notes = [*lesson.notes, f"It looked at a frame every {lesson.step_us / SECOND:g} s."]
    parts.append(Text("\n".join(notes), "small", wrap=True))
    for verdict in lesson.verdicts:
        track = verdict.track.capitalize()
        if verdict.confusion:
            how = "Each row shares out a label\u2019s time by what the new model said. The diagonal is right."
            parts.append(_card(f"{track}: what is mistaken for what", how, Confusion(verdict)))
        results = [(cases[one.case_id], one) for one in verdict.cases if one.case_id in cases and one.true_spans]
        if results and verdict.track != Track.ACTIONS:
            ribbons = Ribbons(sorted(results, key=lambda pair: pair[1].new), _colouring(verdict, procedure), open_case)
            parts.append(_card(f"{track}: case by case", "The hardest first. Click to watch a case there.", ribbons))
    return frame(column(*parts, None, spacing=12, margins=(20, 14, 20, 16)))


def _colouring(verdict: Verdict, procedure: Procedure) -> Procedure:
    """Labels outside the vocabulary get colours by chance, and a mistake between two of one colour would not show."""
    listed = procedure.phases if verdict.track == Track.PHASES else procedure.steps
    return replace(procedure, phases={**listed, **dict.fromkeys(verdict.labels, ())})


def _summary(verdict: Verdict) -> QFrame:
    adopted = verdict.adopted
    title = f"{verdict.track.capitalize()}: the new model was {'' if adopted else 'not '}adopted"
    glyph = Glyph("check", "accent") if adopted else Glyph("info", "warning")
    measure = "F1, which counts missed and invented actions" if verdict.measure == "F1" else "the time labelled rightly"
    why = (
        f"{verdict.reason[:1].upper()}{verdict.reason[1:]}. The figures are {measure}, "
        f"over {count_cases(len(verdict.cases))}, each left out of the learning in turn."
    )
    figures = []
    for which, name in _RIVALS.items():
        score = verdict.mean(which)
        figures.append(
            column(Text("None" if score is None else f"{score:.0%}", "hero"), Text(name, "small"), spacing=0)
        )
    tried = [f"{name}{' (chosen)' * (name == verdict.recipe)}" for name, q in verdict.tried.items() if q is not None]
    untried = [name for name, quality in verdict.tried.items() if quality is None]
    models = f"Tried: {'; '.join(tried)}." * bool(tried)
    models += f" No time for: {'; '.join(untried)}. Choose a longer time to try them." * bool(untried)
    parts = (row(glyph, Text(title, "heading"), None), row(*figures, None, spacing=40), Text(why, "muted", wrap=True))
    return frame(column(*parts, *([Text(models, "small", wrap=True)] if models else []), margins=_CARD), "chart")


def _card(title: str, hint: str, plot: QWidget) -> QFrame:
    return frame(column(Text(title, "heading"), Text(hint, "small", wrap=True), plot, margins=_CARD), "chart")
