"""The commands that teach procedures, move their packs and measure phases."""

from __future__ import annotations

from argparse import Namespace

from scrubline.cli.cases import analyse_and_tell
from scrubline.cli.terminal import ProgressLine, row, tell
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.spans import Track
from scrubline.formats.fields import write_text
from scrubline.formats.phase_lists import read_phase_lists
from scrubline.formats.ribbons import ribbons_svg
from scrubline.learning.jobs import PhaseTrial
from scrubline.learning.phase_table import PhaseEvaluation
from scrubline.library import Library
from scrubline.models.segmenter import Kind

MOST_SUGGESTED = 3


def teach(options: Namespace) -> None:
    with Library(options.library) as library:
        lesson = library.teach(options.procedure, ProgressLine(), seconds=60 * options.minutes)
        row(f"{lesson.procedure}, at a frame every {lesson.step_us / SECOND:g} s")
        for verdict in lesson.verdicts:
            titles = {"new": "new", "old": "present", "elapsed": "from elapsed time"}
            scores = ", ".join(
                f"{title} {s:.1%}" for key, title in titles.items() if (s := verdict.mean(key)) is not None
            )
            row(f"{verdict.track.capitalize()}: {verdict.measure} on {len(verdict.cases)} held-out cases: {scores}")
            model = f"The new model ({verdict.recipe})" if verdict.recipe else "The new model"
            row(f"  {model} is {'' if verdict.adopted else 'not '}adopted: {verdict.reason}.")
            if untried := [recipe for recipe, score in verdict.tried.items() if score is None]:
                tell(f"  No time for {', '.join(untried)}; --minutes gives more.")
        for note in lesson.notes:
            tell(note)
        for case in library.cases_to_reanalyse(lesson.procedure) if lesson.adopted and options.reanalyse else ():
            analyse_and_tell(library, case)
        for check in library.suggest_checks(lesson.procedure)[:MOST_SUGGESTED]:
            tell(f"Check {check.case.name}{f' at {clock(check.span.start_us)}' if check.span else ''}: {check.reason}.")


def list_procedures(options: Namespace) -> None:
    with Library(options.library) as library:
        for procedure in library.procedures():
            change = library.last_procedure_change(procedure.name)
            row(procedure.name, "model" if procedure.heads else "no model", f"last change: {change or 'none'}")


def export_procedure(options: Namespace) -> None:
    with Library(options.library) as library:
        library.export_procedure(options.procedure, options.out)


def import_procedure(options: Namespace) -> None:
    with Library(options.library) as library:
        row(library.import_procedure(options.path).name)


def go_back(options: Namespace) -> None:
    with Library(options.library) as library:
        tell(f"Undone: {library.go_back(options.procedure)}")


def evaluate(options: Namespace) -> None:
    if bool(options.procedure) == bool(options.files):
        raise FormatError("give either a procedure or --files TRUTH PREDICTED")
    if options.ribbons and options.ribbons.suffix.lower() != ".svg":
        raise FormatError(f"{options.ribbons.name} must end in .svg")
    if options.files:
        labels, videos = read_phase_lists(*options.files)
        evaluation = PhaseEvaluation(labels, list(videos), list(videos.values()))
    else:
        kinds = tuple(kind for kind in Kind if options.model in (None, kind.lower()))
        trial = PhaseTrial(Track.STEPS if options.steps else Track.PHASES, kinds, options.by_surgeon, options.curve)
        with Library(options.library) as library:
            if options.ribbons:
                library.permit_export((), identified=True)
            evaluation = library.evaluate_phases(options.procedure, trial, ProgressLine(), seconds=60 * options.minutes)
    for line in evaluation.table().splitlines():
        row(line)
    if options.ribbons:
        write_text(options.ribbons, ribbons_svg(evaluation.labels, evaluation.names, evaluation.videos))
