"""Adding videos and case files: ask what needs asking, make the change, say what happened."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from scrubline.domain.case import Case
from scrubline.library import Outcome
from scrubline.library.intake import LONGEST_NAME, video_files
from scrubline.library.sample import add_sample
from scrubline.media.probe import VIDEO_SUFFIXES
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.basics import Line, column
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog, pick_files
from scrubline_desktop.workspace import Workspace

_VIDEOS = f"Videos ({' '.join(f'*{suffix}' for suffix in sorted(VIDEO_SUFFIXES))});;All files (*)"
_CASE_FILES = "Case files (*.json)"
_MOST_LISTED = 6


class Intake:
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state

    def pick_videos(self) -> None:
        pick_files(self._window, "Add videos", _VIDEOS, self.take)

    def pick_folder(self) -> None:
        pick_files(self._window, "Add a folder", "", self.take)

    def pick_case_files(self) -> None:
        pick_files(self._window, "Import case files", _CASE_FILES, self.take)

    def take(self, paths: Sequence[Path]) -> None:
        """Videos, case files and folders, in any mix."""
        self._workspace.tasks.run(Lane.CHANGES, lambda _: _sort_out(paths), lambda found: self._import(*found))

    def add_sample(self) -> None:
        self._workspace.change(lambda task: add_sample(self._library, task.report), self._watch, "Drawing the sample")

    def _import(self, case_files: list[Path], videos: list[Path]) -> None:
        def imported(outcomes: list[Outcome]) -> None:
            self._state.notify(f"Imported {outcomes[0].case.name if len(outcomes) == 1 else f'{len(outcomes)} cases'}.")
            self._arrive(outcomes)
            linked = {part.path for outcome in outcomes for part in outcome.case.parts}
            self._offer([video for video in videos if video.resolve() not in linked])

        if case_files:
            self._workspace.change(
                lambda task: self._library.import_files(case_files, report=task.report), imported, "Importing"
            )
        else:
            self._offer(videos)

    def _offer(self, videos: list[Path]) -> None:
        if len(videos) == 1:
            self._add(videos, None)
        elif videos:
            names = [f"{number}.  {video.name}" for number, video in enumerate(videos[:_MOST_LISTED], 1)]
            names += [f"and {len(videos) - _MOST_LISTED} more"] * (len(videos) > _MOST_LISTED)
            Dialog(
                self._window,
                f"Are these {len(videos)} videos one operation?",
                ["Parts of one case play end to end, in this order.", column(*map(Line, names), spacing=5)],
                CANCEL,
                Choice("Separate cases", lambda: self._add(videos, None)),
                Choice("Parts of one case", lambda: self._add(videos, videos[0].stem[:LONGEST_NAME]), "primary"),
            ).open()

    def _add(self, videos: list[Path], name: str | None) -> None:
        def added(outcomes: list[Outcome]) -> None:
            if known := [outcome.case.name for outcome in outcomes if not outcome.is_new]:
                self._state.notify(f"Already in the library: {', '.join(known[:_MOST_LISTED])}.")
            self._arrive(outcomes)

        self._workspace.change(lambda _: self._library.add_videos(videos, name), added, "Opening")

    def _arrive(self, outcomes: Sequence[Outcome]) -> None:
        if warnings := [warning for outcome in outcomes for warning in outcome.warnings]:
            lines = [warning[:1].upper() + warning[1:] if warning[:4] == "the " else warning for warning in warnings]
            more = [f"\u2026 and {len(lines) - 3} more warnings."] * (len(lines) > 3)
            self._state.notify("\n".join(lines[:3] + more), Tone.WARNING)
        self._watch(outcomes[0].case)

    def _watch(self, case: Case) -> None:
        self._state.open_case(case.id)
        self._state.set_playing(bool(case.parts))


def _sort_out(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Case files, and videos. A folder gives its videos if it has any, since recorders write JSON of their own."""
    case_files, others = [], []
    for path in paths:
        inside = sorted(path.iterdir()) if path.is_dir() else [path]
        found = [file for file in inside if file.suffix.lower() == ".json"]
        if found and not any(file.suffix.lower() in VIDEO_SUFFIXES for file in inside):
            case_files += found
        else:
            others.append(path)
    # A file manager hands over a selection in any order, and parts must be in counting order.
    others.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path).casefold()))
    return case_files, video_files(others)
