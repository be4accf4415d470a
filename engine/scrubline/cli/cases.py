"""The commands that add and change cases."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from scrubline.cli.deepening import deepen_and_tell
from scrubline.cli.narration import transcribe_new
from scrubline.cli.terminal import ProgressLine, row, tell
from scrubline.cli.times import range_of
from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, MediaError
from scrubline.domain.intervals import clock
from scrubline.domain.spans import Track
from scrubline.formats.analysed_case import ANALYSED
from scrubline.formats.labels import parse_rate
from scrubline.library import Library, Outcome

MANY_CASES = 20
"""Indexing fewer is left to the next search, which it hardly delays."""


def add(options: Namespace) -> None:
    with Library(options.library) as library:
        unreadable: Sequence[str] = ()
        if options.group and options.case is None:
            outcomes, unreadable = _add_grouped(library, options)
        else:
            outcomes = library.add_videos(options.paths, options.case, options.procedure)
        _announce(outcomes, "is already in the library")
        failures, analysed = 0, []
        for case in [] if options.no_analyse else dict.fromkeys(outcome.case for outcome in outcomes):
            try:
                if options.first_look:
                    _tell_found(library, library.first_look(case, ProgressLine()))
                else:
                    analyse_and_tell(library, case)
                    analysed.append(case)
            except MediaError as error:  # One damaged recording must not hold up a night's batch.
                tell(f"{case.name}: {error}")
                failures += 1
        transcribe_new(library, analysed)
        if failures:
            raise MediaError(f"{failures} of {len(outcomes)} cases could not be analysed")
        if unreadable:
            raise MediaError(f"{len(unreadable)} of the files could not be read; any others were added")


def relink(options: Namespace) -> None:
    with Library(options.library) as library:
        found = library.relink(options.paths, ProgressLine())
        for case in found:
            _print_case(case)
        gone = [(case, part) for case in library.cases() for part in case.all_parts if not part.path.exists()]
        for case, part in gone:
            tell(f"still missing: {part.path} of {case.name}")
        if gone and not found:
            raise MediaError("none of the missing videos is there")
        if not found:
            tell("No case needed a video from there")


def analyse(options: Namespace) -> None:
    times = range_of(options.full, "--full")
    with Library(options.library) as library:
        if options.procedure is not None:
            library.set_procedure(options.case, options.procedure)
        case = library.case(options.case)
        if options.full is None or not case.is_analysed:
            analyse_and_tell(library, case, may_deepen=options.full is None)
            transcribe_new(library, [case])
        if options.full is not None:
            deepen_and_tell(library, case, times)


def import_files(options: Namespace) -> None:
    try:
        fps = None if options.fps is None else parse_rate(options.fps)
    except ValueError as error:
        raise FormatError(f"--fps: {error}") from None
    analysed = [path for path in options.paths if path.suffix.lower() == ANALYSED.suffix]
    if analysed and (options.case or len(analysed) < len(options.paths)):
        raise FormatError(f"import {ANALYSED.suffix} files by themselves, without --case: each finds its own case")
    with Library(options.library) as library:
        if analysed:
            outcomes = library.import_analysed(analysed, ProgressLine())
        else:
            outcomes = library.import_files(options.paths, options.case, ProgressLine(), fps=fps, track=options.track)
        _announce(outcomes, "was updated")
        if len(outcomes) >= MANY_CASES:
            library.index_search(ProgressLine())


def sample(options: Namespace) -> None:
    from scrubline.library.sample import add_sample

    with Library(options.library) as library:
        _print_case(add_sample(library))


def list_cases(options: Namespace) -> None:
    with Library(options.library) as library:
        for case in library.cases():
            _print_case(case, clock(case.duration_us), case.procedure, case.analysis if case.parts else "no video")


def rename(options: Namespace) -> None:
    with Library(options.library) as library:
        _print_case(library.rename(options.case, options.name))


def remove(options: Namespace) -> None:
    with Library(options.library) as library:
        library.remove(options.case)


def undo(options: Namespace) -> None:
    with Library(options.library) as library:
        tell(f"Undone: {library.undo()}")


def redo(options: Namespace) -> None:
    with Library(options.library) as library:
        tell(f"Redone: {library.redo()}")


def _add_grouped(library: Library, options: Namespace) -> tuple[list[Outcome], Sequence[str]]:
    survey = library.propose_cases(options.paths, ProgressLine())
    for problem in survey.unreadable:
        tell(f"left out: {problem}")
    for proposal in survey.proposals:
        tell(f"{proposal.name}: {proposal.reason}")
    known = [Outcome(case, is_new=False) for case in survey.known]
    return [*library.add_cases(survey.proposals, options.procedure), *known], survey.unreadable


def analyse_and_tell(library: Library, case: Case, *, may_deepen: bool = True) -> None:
    _tell_found(library, case := library.analyse(case, ProgressLine()))
    if may_deepen and library.deepens_by_default(case):
        deepen_and_tell(library, case)


def _tell_found(library: Library, case: Case) -> None:
    timeline = library.timeline(case)
    found = ", ".join(counted(len(timeline.spans(track)), track[:-1]) for track in (Track.PHASES, Track.ACTIONS))
    tell(f"{case.name}: {case.analysis_note or found}")
    if case.suggested_procedure:
        tell(f'To confirm that: scrubline analyse {case.id} --procedure "{case.suggested_procedure}"')


def _announce(outcomes: Sequence[Outcome], if_known: str) -> None:
    for outcome in outcomes:
        _print_case(outcome.case)
        if not outcome.is_new:
            tell(f"{outcome.case.name} {if_known}")
        for warning in outcome.warnings:
            tell(f"warning: {warning}")


def _print_case(case: Case, *details: str) -> None:
    row(case.id, case.name, *details)
