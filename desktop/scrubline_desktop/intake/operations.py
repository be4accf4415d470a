"""Adding videos and labels: ask what needs asking, make the change, say what happened."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from scrubline.domain.case import Case
from scrubline.formats.analysed_case import ANALYSED
from scrubline.formats.assignment import ASSIGNMENT, RESULTS
from scrubline.formats.procedure_pack import SUFFIX
from scrubline.library import Outcome, Proposal, Survey
from scrubline.library.sample import add_sample
from scrubline_desktop.intake.dropped import LABEL_SUFFIXES, Dropped, sort_out
from scrubline_desktop.intake.finding import VIDEOS, Finder
from scrubline_desktop.intake.proposal_dialog import ProposalDialog, already_there
from scrubline_desktop.intake.sending import send_case
from scrubline_desktop.intake.waiting import look_through
from scrubline_desktop.state import Page, Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.dialogs import pick_files
from scrubline_desktop.workspace import Workspace

if TYPE_CHECKING:
    from scrubline_desktop.window import Window

_FOR_LABELLING = (ASSIGNMENT, RESULTS, ".jsonl")
_PATTERNS = " ".join(f"*{suffix}" for suffix in (*LABEL_SUFFIXES, ANALYSED.suffix))
_LABELS = f"Labels and case files ({_PATTERNS});;All files (*)"


class Intake:
    def __init__(self, workspace: Workspace, window: Window, take_packs: Callable[[list[Path]], object]) -> None:
        self._workspace, self._window, self._take_packs = workspace, window, take_packs
        self._library, self._state = workspace.library, workspace.state
        self._finder = Finder(workspace, window)

    def pick_videos(self) -> None:
        pick_files(self._window, "Add videos", VIDEOS, self.take)

    def pick_folder(self) -> None:
        pick_files(self._window, "Add a folder", "", self.take)

    def pick_labels(self) -> None:
        pick_files(self._window, "Import labels", _LABELS, self.take)

    def find_video(self) -> None:
        self._finder.ask()

    def send(self, case: Case) -> None:
        send_case(self._workspace, self._window, case)

    def take(self, paths: Sequence[Path]) -> None:
        """Videos, case files, analysed cases, labels, procedure packs, annotators' files and folders, in any mix."""
        self._take_packs([path for path in paths if path.suffix.lower() == SUFFIX])
        self._window.labelling.take([path for path in paths if path.suffix.lower() in _FOR_LABELLING])
        rest = [path for path in paths if path.suffix.lower() not in (SUFFIX, *_FOR_LABELLING)]
        self._workspace.tasks.run(Lane.CHANGES, lambda _: sort_out(rest), self._import)

    def add_sample(self) -> None:
        self._workspace.change(lambda task: add_sample(self._library, task.report), self._watch, "Drawing the sample")

    def _import(self, dropped: Dropped) -> None:
        """Case files go first, as they may name the videos, and other labels last, as they may belong to them."""

        def offer(linked: Sequence[Outcome]) -> None:
            taken = {part.path for outcome in linked for part in outcome.case.all_parts}
            videos = [video for video in dropped.others if video.resolve() not in taken]
            self._offer(videos, dropped.is_one_file, lambda: self._preview(dropped.labels))

        if dropped.analysed:
            rest = dropped._replace(analysed=[])
            self._change(
                lambda task: self._library.import_analysed(dropped.analysed, task.report), lambda _: self._import(rest)
            )
        elif dropped.case_files:
            self._change(lambda task: self._library.import_files(dropped.case_files, report=task.report), offer)
        else:
            offer([])

    def _preview(self, paths: list[Path]) -> None:
        from scrubline_desktop.intake.import_dialog import ImportDialog, Options

        def chosen(options: Options) -> None:
            case, fps, track = options
            self._change(lambda task: self._library.import_files(paths, case, task.report, fps=fps, track=track))

        if paths:
            ImportDialog(self._window, self._workspace, paths, chosen).open()

    def _change(
        self, work: Callable[[Task], list[Outcome]], then: Callable[[list[Outcome]], object] = lambda _: None
    ) -> None:
        def imported(outcomes: list[Outcome]) -> None:
            names = list({outcome.case.id: outcome.case.name for outcome in outcomes}.values())
            self._state.notify(f"Imported {names[0] if len(names) == 1 else f'{len(names)} cases'}.")
            self._arrive(outcomes)
            then(outcomes)

        self._workspace.change(work, imported, "Importing")

    def _offer(self, paths: list[Path], is_one_file: bool, then: Callable[[], object]) -> None:
        library = self._library
        if not paths:
            then()
        elif is_one_file:
            self._workspace.change(lambda _: library.add_videos(paths), partial(self._added, then), "Opening")
        else:
            look_through(
                self._workspace,
                self._window,
                "Looking for recordings",
                lambda task: library.propose_cases(paths, task.report, task.cancelled),
                partial(self._propose, then),
            )

    def _propose(self, then: Callable[[], object], survey: Survey) -> None:
        if sum(len(proposal.files) for proposal in survey.proposals) > 1 or (survey.proposals and survey.unreadable):
            ProposalDialog(self._window, self._workspace.tasks, survey, partial(self._add, then)).open()
            return
        self._warn(survey.unreadable, Tone.ERROR)
        if survey.known:
            self._added(lambda: None, [Outcome(case, is_new=False) for case in survey.known])
        if survey.proposals:
            self._add(then, survey.proposals)
        else:
            then()

    def _add(self, then: Callable[[], object], proposals: Sequence[Proposal]) -> None:
        self._workspace.change(lambda _: self._library.add_cases(proposals), partial(self._added, then), "Adding")

    def _added(self, then: Callable[[], object], outcomes: Sequence[Outcome]) -> None:
        if known := [outcome.case.name for outcome in outcomes if not outcome.is_new]:
            self._state.notify(already_there(known))
        self._arrive(outcomes)
        then()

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
