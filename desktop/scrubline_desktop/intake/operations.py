"""Adding videos and case files: ask what needs asking, make the change, say what happened."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError
from scrubline.formats.fields import read_text
from scrubline.formats.procedure_pack import SUFFIX
from scrubline.library import Outcome, Proposal, Survey
from scrubline.library.folders import seems_video, walk
from scrubline.library.sample import add_sample
from scrubline_desktop.intake.finding import VIDEOS, Finder
from scrubline_desktop.intake.proposal_dialog import ProposalDialog, already_there
from scrubline_desktop.intake.waiting import look_through
from scrubline_desktop.state import Page, Tone
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.dialogs import pick_files
from scrubline_desktop.workspace import Workspace

_CASE_FILES = "Case files (*.json)"
_SIDECAR_DEPTH = 3


class Intake:
    def __init__(self, workspace: Workspace, window: QWidget, take_packs: Callable[[list[Path]], object]) -> None:
        self._workspace, self._window, self._take_packs = workspace, window, take_packs
        self._library, self._state = workspace.library, workspace.state
        self._finder = Finder(workspace, window)

    def pick_videos(self) -> None:
        pick_files(self._window, "Add videos", VIDEOS, self.take)

    def pick_folder(self) -> None:
        pick_files(self._window, "Add a folder", "", self.take)

    def pick_case_files(self) -> None:
        pick_files(self._window, "Import case files", _CASE_FILES, self.take)

    def find_video(self) -> None:
        self._finder.ask()

    def take(self, paths: Sequence[Path]) -> None:
        """Videos, case files, procedure packs and folders, in any mix."""
        self._take_packs([path for path in paths if path.suffix.lower() == SUFFIX])
        rest = [path for path in paths if path.suffix.lower() != SUFFIX]
        self._workspace.tasks.run(Lane.CHANGES, lambda _: _sort_out(rest), lambda found: self._import(*found))

    def add_sample(self) -> None:
        self._workspace.change(lambda task: add_sample(self._library, task.report), self._watch, "Drawing the sample")

    def _import(self, case_files: list[Path], videos: list[Path], is_one_file: bool) -> None:
        def imported(outcomes: list[Outcome]) -> None:
            self._state.notify(f"Imported {outcomes[0].case.name if len(outcomes) == 1 else f'{len(outcomes)} cases'}.")
            self._arrive(outcomes)
            linked = {part.path for outcome in outcomes for part in outcome.case.all_parts}
            self._offer([video for video in videos if video.resolve() not in linked], is_one_file)

        if case_files:
            self._workspace.change(
                lambda task: self._library.import_files(case_files, report=task.report), imported, "Importing"
            )
        else:
            self._offer(videos, is_one_file)

    def _offer(self, paths: list[Path], is_one_file: bool) -> None:
        library = self._library
        if paths and is_one_file:
            self._workspace.change(lambda _: library.add_videos(paths), self._added, "Opening")
        elif paths:
            look_through(
                self._workspace,
                self._window,
                "Looking for recordings",
                lambda task: library.propose_cases(paths, task.report, task.cancelled),
                self._propose,
            )

    def _propose(self, survey: Survey) -> None:
        if sum(len(proposal.files) for proposal in survey.proposals) > 1 or (survey.proposals and survey.unreadable):
            ProposalDialog(self._window, self._workspace.tasks, survey, self._add).open()
            return
        self._warn(survey.unreadable, Tone.ERROR)
        if survey.known:
            self._added([Outcome(case, is_new=False) for case in survey.known])
        if survey.proposals:
            self._add(survey.proposals)

    def _add(self, proposals: Sequence[Proposal]) -> None:
        self._workspace.change(lambda _: self._library.add_cases(proposals), self._added, "Adding")

    def _added(self, outcomes: Sequence[Outcome]) -> None:
        if known := [outcome.case.name for outcome in outcomes if not outcome.is_new]:
            self._state.notify(already_there(known))
        self._arrive(outcomes)

    def _arrive(self, outcomes: Sequence[Outcome]) -> None:
        self._warn([warning for outcome in outcomes for warning in outcome.warnings], Tone.WARNING)
        self._watch(outcomes[0].case)

    def _warn(self, warnings: Sequence[str], tone: Tone) -> None:
        if warnings:
            lines = [warning[:1].upper() + warning[1:] if warning[:4] == "the " else warning for warning in warnings]
            more = [f"\u2026 and {len(lines) - 3} more warnings."] * (len(lines) > 3)
            self._state.notify("\n".join(lines[:3] + more), tone)

    def _watch(self, case: Case) -> None:
        self._state.open_case(case.id)
        self._state.show_page(Page.REVIEW)
        self._state.set_playing(bool(case.parts))


def _sort_out(paths: Sequence[Path]) -> tuple[list[Path], list[Path], bool]:
    """Case files, the rest, and whether that is a single file.

    A folder gives its JSON files only if it has no video, since recorders write JSON of their own.
    """
    case_files, others = [], []
    for path in paths:
        inside = list(walk(path, 0))[1:] if path.is_dir() else [path]
        found = [file for file in inside if file.suffix.lower() == ".json"]
        if found and not any(map(seems_video, walk(path, _SIDECAR_DEPTH))):
            case_files += found
        else:
            others.append(path)
    if others:
        case_files = [file for file in case_files if not _is_sidecar(file)]
    return case_files, others, len(others) == 1 and not others[0].is_dir()


def _is_sidecar(path: Path) -> bool:
    """A case file with a fault in it is no sidecar, and its import says what is wrong."""
    try:
        return '"case"' not in read_text(path).lower()
    except FormatError:
        return True
