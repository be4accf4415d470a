"""Finding moved videos: quietly when a case is opened, and wherever the user says."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from scrubline.domain.case import Case, Part
from scrubline.media.probe import VIDEO_SUFFIXES
from scrubline_desktop.intake.waiting import look_through
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import Item, Line, column
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog, pick_files
from scrubline_desktop.workspace import Workspace

VIDEOS = f"Videos ({' '.join(f'*{suffix}' for suffix in sorted({*VIDEO_SUFFIXES, '.dcm'}))});;All files (*)"
_MOST_LISTED = 4


class Finder:
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state
        self._checked_id = ""
        self._checking: Task | None = None
        self._state.case_changed.connect(self._check)
        self._check()

    def ask(self) -> None:
        case = self._state.case
        self._workspace.tasks.run(Lane.READS, lambda _: self._library.missing_videos(case) if case else [], self._ask)

    def _check(self) -> None:
        case, library, tasks = self._state.case, self._library, self._workspace.tasks
        before, self._checked_id = self._checked_id, case.id if case else ""
        if not case or case.id == before:
            return
        if self._checking:
            self._checking.cancel()

        def looked(now: Case) -> None:
            if now.all_parts != case.all_parts:
                self._workspace.refresh(lambda: self._state.notify(f"Found the moved video of {now.name}."))

        def checked(is_lost: bool) -> None:
            if is_lost:
                self._checking = tasks.run(Lane.CHANGES, lambda _: library.relink_nearby(case), looked, failed=_ignore)

        def check(_: Task) -> bool:
            # Another call may have found the video already, without the window's knowing.
            return bool(library.missing_videos(case)) or library.case(case).all_parts != case.all_parts

        if case.parts:
            self._checking = tasks.run(Lane.READS, check, checked, failed=_ignore)

    def _ask(self, lost: Sequence[Part]) -> None:
        body: list[str | Item] = [
            "Choose the file, or a folder or drive to look through. Videos are known by their content, whatever they "
            "are called now, and any that other cases have lost are found too."
        ]
        if lost:
            lines = [str(part.path) for part in lost[:_MOST_LISTED]]
            lines += [f"and {len(lost) - _MOST_LISTED} more"] * (len(lost) > _MOST_LISTED)
            places = [Line(line) for line in lines]
            for place in places:
                place.setMaximumWidth(520)
            body.append(column(Line("Last seen at", "small"), *places, spacing=4))

        def pick(kinds: str) -> None:
            pick_files(self._window, "Find the video", kinds, lambda paths: self._search(paths, lost))

        Dialog(
            self._window,
            "Where is the video now?" if lost else "Look for missing videos",
            body,
            CANCEL,
            Choice("Choose a file…", lambda: pick(VIDEOS)),
            Choice("Search a folder…", lambda: pick(""), "primary"),
        ).open()

    def _search(self, paths: Sequence[Path], lost: Sequence[Part]) -> None:
        library, case = self._library, self._state.case

        def search(task: Task) -> tuple[list[Case], int]:
            # The other parts of a case, and other cases, are likely to lie beside a chosen file.
            beside = {path.parent for path in paths if path.is_file()}
            found = library.relink(paths, task.report, task.cancelled)
            found += library.relink(list(beside), task.report, task.cancelled, depth=0)
            return found, len(library.missing_videos(case)) if case else 0

        def searched(outcome: tuple[list[Case], int]) -> None:
            names, left = {one.id: one.name for one in outcome[0]}, outcome[1]
            if names:
                whose = next(iter(names.values())) if len(names) == 1 else f"{len(names)} cases"
                self._state.notify(f"Found the video of {whose}.")
            if left and case:
                some = "The video" if left == len(lost) else "Part of the video"
                self._state.notify(f"{some} of {case.name} is not there: no file has its content.", Tone.WARNING)
            elif not names:
                self._state.notify("No case needed a video from there.")

        look_through(self._workspace, self._window, "Looking for the video", search, searched)


def _ignore(_: str) -> None:
    """The case was removed meanwhile. If its video stays missing, the player says so."""
