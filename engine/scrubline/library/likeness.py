"""Finding moments that look like a frame."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from scrubline.analysis.looks import encode_frame
from scrubline.domain.case import Case, Part
from scrubline.domain.errors import LibraryError, stop_if
from scrubline.domain.intervals import clock
from scrubline.formats.looks import Looks, Vectors, read_looks
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.jobs.worker import Worker
from scrubline.library.core import CaseRef
from scrubline.library.organising import Organising
from scrubline.models.packs import ModelPack, Role, open_pack
from scrubline.search.answers import Answer
from scrubline.search.frames import MOST_MOMENTS, Moment, distinct_moments, frame_note, looks_of, moment_hit
from scrubline.store.database import text_key
from scrubline.store.text_index import GroupIndex

CASES_READ_WHOLE = 12
"""With more cases than this in scope, the index chooses which are compared frame by frame."""
LOOKS_PER_VIDEO = 24
_MOST_PER_CASE = 4

_Read = Callable[[Part], Looks | None]


class Likeness(Organising):
    _looks_index: GroupIndex | None = None

    @cached_property
    def _frame_worker(self) -> Worker:
        return Worker()

    @cached_property
    def _indexing(self) -> threading.Lock:
        return threading.Lock()

    def close(self) -> None:
        self._frame_worker.close()
        super().close()

    def similar_frames(
        self,
        case: CaseRef,
        time_us: int,
        cases: CaseRef | Sequence[CaseRef] | None = None,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> Answer:
        """The other moments that look most like this frame, in one case, several, or with None the whole library.

        Only analysed videos are searched, and the answer's note counts the rest. The frame's own need not be one.
        """
        case = self._with_video(case)
        if not 0 <= time_us < (end_us := case.video_us):
            raise LibraryError(f"the video of {case.name!r} runs from 0:00 to {clock(end_us)}")
        scope = [one for one in (self.cases() if cases is None else self._several(cases)) if one.parts]
        pack = open_pack(Role.FRAMES)
        read = partial(self._read_looks, pack, cancel)
        part, start_us = next(pair for pair in reversed(case.part_starts) if pair[1] <= time_us)
        own = read(part)
        vector = self._frame_worker.run(
            encode_frame, report, cancel, part, time_us - start_us, own.box if own else None
        )

        chosen, unanalysed = scope, 0
        if len(scope) > CASES_READ_WHOLE:
            chosen, unanalysed = self._shortlist(scope, vector, pack, read, report)
        by_case = [_moments(one, vector, read, time_us if one.id == case.id else None) for one in chosen]
        unanalysed += by_case.count(None)
        matching = [moments for moments in by_case if moments]
        # The frame's own case always looks most like it, and would crowd out the others.
        each = max(_MOST_PER_CASE, MOST_MOMENTS // max(1, len(matching)))
        present = self._store.cases
        found = [moment for moments in matching for moment in moments[:each] if moment.case_id in present]
        best = sorted(found, key=lambda moment: -moment.likeness)[:MOST_MOMENTS]
        strips = self.phase_strips([moment.case_id for moment in best])
        hits = tuple(moment_hit(moment, present[moment.case_id], strips[moment.case_id]) for moment in best)
        return Answer((), hits, frame_note(len(scope), unanalysed, bool(hits)))

    def _read_looks(self, pack: ModelPack, cancel: threading.Event | None, part: Part) -> Looks | None:
        stop_if(cancel)
        return read_looks(part, pack, self._feature_cache)

    def _shortlist(
        self, scope: Sequence[Case], vector: Vectors, pack: ModelPack, read: _Read, report: Report
    ) -> tuple[list[Case], int]:
        """The cases whose typical looks are nearest, and how many cases are not analysed."""
        cache = self.folder / "cache"
        begun = {folder.name for folder in cache.glob("features/*")}
        keys = {part: text_key(part.content_id) for case in scope for part in case.parts if part.content_id in begun}
        with self._indexing:
            index = self._looks_index or GroupIndex(cache / f"looks-{pack.key}.hnsw", pack.width, LOOKS_PER_VIDEO)
            self._looks_index = index
            new = [part for part, key in keys.items() if not index.has(key)]
            meter = Meter(report if new else ignore_progress, "Indexing", len(new))
            for done, part in enumerate(new, 1):
                if looks := read(part):
                    index.add(keys[part], looks.typical(LOOKS_PER_VIDEO))
                meter.reach(done)
            index.save()
            analysed = [case for case in scope if all(part in keys and index.has(keys[part]) for part in case.parts)]
            owners: dict[int, list[Case]] = {}
            for case in analysed:
                for part in case.parts:
                    owners.setdefault(keys[part], []).append(case)
            nearest = index.nearest_groups(vector, CASES_READ_WHOLE * LOOKS_PER_VIDEO, owners)
        chosen = {case.id: case for key in nearest for case in owners[key]}
        return list(chosen.values())[:CASES_READ_WHOLE], len(scope) - len(analysed)


def _moments(case: Case, vector: Vectors, read: _Read, asked_us: int | None) -> list[Moment] | None:
    """None if the case is not analysed."""
    looks = looks_of(case, read)
    return distinct_moments(case, looks[0], looks[1] @ vector, asked_us) if looks else None
