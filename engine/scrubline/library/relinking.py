"""Finding moved videos again by their content."""

from __future__ import annotations

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from scrubline.domain.case import Case, Part
from scrubline.domain.errors import MediaError
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.library.core import AnyPath, CaseRef, LibraryCore
from scrubline.library.folders import seems_video, walk, watched
from scrubline.library.intake import is_text
from scrubline.media.container import file_size, unreadable
from scrubline.media.probe import content_id

_NEARBY_SECONDS = 3


class Relinking(LibraryCore):
    def missing_videos(self, case: CaseRef) -> list[Part]:
        """The case's files, of any view, that are gone or now hold something else."""
        return [part for part in self.case(case).all_parts if not _in_place(part)]

    def relink(
        self,
        paths: Sequence[AnyPath],
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
        *,
        depth: int | None = None,
    ) -> list[Case]:
        """Look through files and folders for every missing video, and return the cases that got one back.

        `depth` limits how many folders down it looks. This is not a step to undo.
        What was found before a cancellation is kept.
        """
        places = [Path(path) for path in paths]
        for place in places:
            try:
                place.stat()
            except OSError as error:
                raise unreadable(place, error) from error
        parts = [part for case in self.cases() for part in case.all_parts]
        return self._search(
            watched((file for place in places for file in walk(place, depth)), report, cancel), parts, ()
        )

    def relink_nearby(self, case: CaseRef) -> Case:
        """Look for a few seconds where a missing video is likely to be. Returns the case as it then is."""
        if lost := self.missing_videos(case):
            self._search_briefly(self._nearby(self.case(case), lost), lost)
        return self.case(case)

    def _search_briefly(self, files: Iterable[Path], lost: Sequence[Part]) -> None:
        deadline = time.monotonic() + _NEARBY_SECONDS
        self._search(takewhile(lambda _: time.monotonic() < deadline, files), lost, lost)

    def _with_video(self, case: CaseRef) -> Case:
        return self.relink_nearby(super()._with_video(case))

    def _recognise(self, seen: Iterable[Part]) -> list[Case]:
        """Files that have been read for another purpose stand in for missing ones with the same content."""
        by_content = {part.content_id: part for part in seen}
        parts = {part for case in self.cases() for part in case.all_parts if part.content_id in by_content}
        moves = {
            part: replace(part, path=found.path, size=found.size)
            for part in parts
            if (found := by_content[part.content_id]).path != part.path and not _in_place(part)
        }
        with self._changing:
            return self._store.move_parts(moves)

    def _nearby(self, case: Case, lost: Sequence[Part]) -> Iterator[Path]:
        own = dict.fromkeys(part.path.parent for part in [*lost, *case.all_parts])
        others = dict.fromkeys(part.path.parent for other in reversed(self.cases()) for part in other.all_parts)
        for folder in own:
            # A folder that has gone may only have been renamed. `Path.is_dir` raises on a share whose host is down.
            yield from walk(folder, 1) if os.path.isdir(folder) else walk(folder.parent, 1)  # noqa: PTH112
        for folder in others:
            if folder not in own:
                yield from walk(folder, 0)

    def _search(self, files: Iterable[Path], parts: Sequence[Part], lost: Sequence[Part]) -> list[Case]:
        """Ends early once all of `lost` are found. Only files of the right size are read."""
        by_size: dict[int, set[Part]] = defaultdict(set)
        for part in parts:
            by_size[part.size].add(part)
        # Where no size was recorded, any video could be the one.
        unsized = by_size.pop(0, set())
        unsized_lost = bool(unsized) if lost else not all(os.path.exists(part.path) for part in unsized)  # noqa: PTH110
        unsized_names = {part.path.name for part in unsized}
        homes = {part.path for part in unsized.difference(lost)}
        wanted, seen = {part.content_id for part in lost}, []
        try:
            for file in files:
                with suppress(MediaError):
                    size = file_size(file)
                    if size in by_size:
                        worth_reading = any(part.path != file for part in by_size[size])
                    else:
                        worth_reading = (unsized_lost or file.name in unsized_names) and file not in homes
                        worth_reading = worth_reading and seems_video(file)
                    if worth_reading and is_text(path := file.resolve()):
                        seen.append(Part(path, content_id(file), 0, size))
                        wanted.discard(seen[-1].content_id)
                if lost and not wanted:
                    break
        finally:
            found = self._recognise(reversed(seen))
        return found


def _in_place(part: Part) -> bool:
    try:
        return part.size in (0, file_size(part.path)) and content_id(part.path) == part.content_id
    except MediaError:
        return False
