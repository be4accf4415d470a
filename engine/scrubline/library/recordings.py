"""Bringing videos, case files and other tools' labels into the library."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, MediaError, stop_if
from scrubline.domain.spans import Track
from scrubline.formats.labels import NeedsFrameRate
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library import folders, grouping, intake
from scrubline.library.core import AnyPath, CaseRef
from scrubline.library.import_preview import ImportPreview, Incoming
from scrubline.library.intake import Intake, Outcome
from scrubline.library.proposals import Proposal, Recorded
from scrubline.library.relinking import Relinking

if TYPE_CHECKING:
    from scrubline.library.label_intake import Arrival

MOST_FILES = 5000


@dataclass(frozen=True)
class Survey:
    """What some files and folders hold."""

    proposals: tuple[Proposal, ...]
    known: tuple[Case, ...]
    """Cases that already have the files that are not proposed."""
    unreadable: tuple[str, ...]
    """A sentence on each file that should be video but cannot be read."""


class Recordings(Relinking):
    def add_videos(
        self, paths: Sequence[AnyPath], name: str | None = None, procedure: str | None = None
    ) -> list[Outcome]:
        """With `name`, the files are the parts and views of that one case; else each is a case. Does not analyse."""
        places = [Path(path) for path in paths]
        files = [intake.read_file(file) for file in folders.video_files(places)]
        groups = [files] if name is not None and files else [[file] for file in files]
        from_folder = any(place.is_dir() for place in places)
        videos = [intake.video_of(grouping.as_one_case(group, from_folder=from_folder)) for group in groups]
        videos = intake.with_subtitles(videos)
        self._recognise(file.part for file in files)
        with self._changing:
            changes = Intake(self._store, self.packs())
            outcomes = [changes.add_video(video, name, procedure) for video in videos]
            if procedure is None:
                changes.drop_unchanged()
            self._commit("Add", changes, outcomes)
        # Where one part of a case has turned up, the others are likely to be too.
        return [one if one.is_new else replace(one, case=self.relink_nearby(one.case)) for one in outcomes]

    def propose_cases(
        self, paths: Sequence[AnyPath], report: Report = ignore_progress, cancel: threading.Event | None = None
    ) -> Survey:
        """Group files, and the videos at any depth in folders, into cases. Adds none, but relinks missing videos."""
        files, unreadable = _read_all([Path(path) for path in paths], report, cancel)
        self._recognise(file.part for file in files)

        holders = {part.content_id: case for case in self.cases() for part in case.all_parts}
        proposals, known = [], dict[str, Case]()
        for proposal in grouping.group(files):
            held = [holders[file.part.content_id] for file in proposal.files if file.part.content_id in holders]
            if len(held) == len(proposal.files):
                known |= {case.id: case for case in held}
            else:
                note = f" {held[0].name} in the library already has some of these files." if held else ""
                proposals.append(replace(proposal, reason=proposal.reason + note))
        return Survey(tuple(proposals), tuple(known.values()), tuple(unreadable))

    def add_cases(self, proposals: Sequence[Proposal], procedure: str | None = None) -> list[Outcome]:
        """As one step to undo. Does not analyse."""
        videos = zip(proposals, intake.with_subtitles(list(map(intake.video_of, proposals))), strict=True)
        with self._changing:
            changes = Intake(self._store, self.packs())
            return self._commit("Add", changes, [changes.add_proposal(*one, procedure) for one in videos])

    def import_files(
        self,
        paths: Sequence[AnyPath],
        case: CaseRef | None = None,
        report: Report = ignore_progress,
        *,
        fps: float | None = None,
        track: Track | None = None,
    ) -> list[Outcome]:
        """Case files and other tools' labels, as one step to undo. One bad file stops them all.

        Into `case` if given; a name that no case has makes a new one. `fps` and `track` are for files that leave
        them open.
        """
        arrivals, preview = self._read_files(paths, case, fps, report)
        if preview.question:
            raise NeedsFrameRate(f"{preview.question}; give the frame rate with --fps")
        self._recognise(part for one in arrivals for part in one.video.parts)
        with self._changing:
            changes, incoming = self._work_out(arrivals, case, track)
            return self._commit("Import", changes, [one.outcome for one in incoming])

    def preview_import(
        self,
        paths: Sequence[AnyPath],
        case: CaseRef | None = None,
        report: Report = ignore_progress,
        *,
        fps: float | None = None,
        track: Track | None = None,
    ) -> ImportPreview:
        """What `import_files` would do. Changes nothing."""
        arrivals, preview = self._read_files(paths, case, fps, report)
        with self._changing:
            return replace(preview, cases=tuple(self._work_out(arrivals, case, track)[1]))

    def _read_files(
        self, paths: Sequence[AnyPath], case: CaseRef | None, fps: float | None, report: Report
    ) -> tuple[list[Arrival], ImportPreview]:
        from scrubline.library.label_intake import read_files  # Its dozen readers would slow the start.

        if fps is not None and not 0 < fps < math.inf:
            raise FormatError(f"{fps} is not a frame rate")
        into = self._import_target(case)
        return read_files(list(map(Path, paths)), into.name if isinstance(into, Case) else into, fps, report)

    def _work_out(
        self, arrivals: Sequence[Arrival], case: CaseRef | None, track: Track | None
    ) -> tuple[Intake, list[Incoming]]:
        from scrubline.library.label_intake import LabelIntake

        changes = LabelIntake(self._store, self.packs())
        return changes, changes.import_all(arrivals, self._import_target(case), track and Track(track))

    def _import_target(self, case: CaseRef | None) -> Case | str | None:
        return case if case is None or (isinstance(case, str) and not self._named(case)) else self.case(case)

    def _commit(self, title: str, changes: Intake, outcomes: list[Outcome]) -> list[Outcome]:
        if changes.edits:
            self._store.commit(title, list(changes.edits.values()))
        return outcomes


def _read_all(
    paths: Sequence[Path], report: Report, cancel: threading.Event | None
) -> tuple[list[Recorded], list[str]]:
    """The videos, and why any could not be read.

    A file that was given itself is tried whatever its suffix, but a selection holds stills and sidecars as a folder
    does, so it is no fault if such a one is not video.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        for file in folders.watched(folders.walk(path), report, cancel):
            if folders.seems_video(file) or (file == path and not file.is_dir()):
                found.setdefault(file.resolve(), file)
            if len(found) > MOST_FILES:
                raise MediaError(f"more than {MOST_FILES:,} videos cannot be added at once; choose a smaller folder")
    meter, files, unreadable = Meter(report, "Reading the videos", len(found)), [], []
    for done, file in enumerate(found.values(), 1):
        stop_if(cancel)
        try:
            files.append(intake.read_file(file))
        except MediaError as error:
            if folders.seems_video(file) or not file.exists():
                # Recorders reuse names, so a name alone would not say which file it is.
                folder = file.absolute().parent
                unreadable.append(str(error) if str(folder) in str(error) else f"In {folder.name}: {error}")
        meter.reach(done)
    if not files and not unreadable:
        raise MediaError(f"there is no video in {paths[0] if len(paths) == 1 else 'what was given'}")
    return files, unreadable
