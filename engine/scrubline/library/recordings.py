"""Bringing videos and case files into the library."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from scrubline.formats.case_file import read_case_file
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library import intake
from scrubline.library.core import AnyPath, CaseRef, LibraryCore
from scrubline.library.intake import Intake, Outcome


class Recordings(LibraryCore):
    def add_videos(
        self, paths: Sequence[AnyPath], name: str | None = None, procedure: str | None = None
    ) -> list[Outcome]:
        """With `name`, the files are the parts of that one case; else each is a case. Does not analyse."""
        files = intake.video_files([Path(path) for path in paths])
        groups = [files] if name is not None and files else [[file] for file in files]
        videos = [intake.read_video(group) for group in groups]
        with self._changing:
            changes = Intake(self._store)
            return self._commit("Add", changes, [changes.add_video(video, name, procedure) for video in videos])

    def import_files(
        self, paths: Sequence[AnyPath], case: CaseRef | None = None, report: Report = ignore_progress
    ) -> list[Outcome]:
        """Into `case` if given; a name that no case has makes a new one. One bad file stops them all."""
        meter, files = Meter(report, "Reading", len(paths)), []
        for done, path in enumerate(paths, 1):
            file = read_case_file(Path(path))
            files.append((file, intake.read_linked_video(file.videos)))
            meter.reach(done)
        with self._changing:
            into = case if case is None or (isinstance(case, str) and not self._named(case)) else self.case(case)
            changes, outcomes = Intake(self._store), []
            for file, video in files:
                outcomes.append(changes.import_file(file, video, into))
                into = into and outcomes[-1].case
            return self._commit("Import", changes, outcomes)

    def _commit(self, title: str, changes: Intake, outcomes: list[Outcome]) -> list[Outcome]:
        if changes.edits:
            self._store.commit(title, list(changes.edits.values()))
        return outcomes
