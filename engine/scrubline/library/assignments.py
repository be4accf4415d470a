"""Labelling on another machine: sending queries with their clips, and taking the judgements back."""

from __future__ import annotations

import tempfile
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scrubline.domain.annotation import Judgement, Loan, Moment, Pool, Query, QuerySet
from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, LibraryError, ScrublineError
from scrubline.domain.intervals import SECOND, Range, clocks, merge
from scrubline.domain.spans import LABEL_TRACKS, Track, fold, meeting, spans_of
from scrubline.formats import assignment as files
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library.annotating import Annotating, SetRef, checked_query, content_id, person
from scrubline.library.core import AnyPath
from scrubline.library.documents import Documents
from scrubline.library.intake import checked_name

MARGIN_US = 5 * SECOND
"""A clip runs on this far beyond its candidates, so that they can be trimmed outwards."""
LONGEST_TEXT = 2000


@dataclass(frozen=True)
class Footage:
    """How to show a moment: from its case, or from a clip that came with an assignment."""

    videos: Sequence[tuple[Path, int] | tuple[Path, int, str]]
    """As `Recording` takes them. Empty for a case without video."""
    extent: Range
    """The times of the case that they hold."""
    text: str = ""
    """Without video, what the timeline says there."""


class Assignments(Annotating, Documents):
    def footage(self, moment: Moment) -> Footage:
        with self._changing:
            case, extent = self._store.cases.get(moment.case_id), self._extent(moment)
            loans = [loan for loan in self._book.loans[moment.case_id] if loan.moment.range == extent]
        if not extent:
            raise LibraryError("that moment is not in the library")
        if case:
            return Footage(case.videos, extent, "" if case.parts else self._told(case, moment))
        videos = [(self._clips / loan.file, extent[1] - extent[0]) for loan in loans[-1:] if loan.file]
        return Footage(videos, extent, loans[-1].text)

    def export_assignment(
        self,
        query_set: SetRef,
        out: AnyPath,
        *,
        as_recorded: bool = False,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> None:
        """The set's queries and candidates, with no judgement and no name. Clips are checked like any export."""
        files.check_suffix(Path(out), files.ASSIGNMENT)
        self.pool(query_set, report, cancel)
        with self._changing:
            queries, cases = self.queries(query_set), self._store.cases
            found = {query.id: self._book.candidates(query.id) for query in queries}
        pools = [Pool(key, tuple(sorted(one for one in own if one.case_id in cases))) for key, own in found.items()]
        if not (moments := {moment for pool in pools for moment in pool.moments}):
            raise LibraryError("the set has no query with anything to judge")
        loans = self._loans(moments, as_recorded)
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            filmed = [loan for loan in loans if loan.file]
            meter, done = Meter(report, "Making clips", sum(_length(loan) for loan in filmed)), 0
            for loan in filmed:
                try:
                    self.export_clip(*loan.moment, Path(folder) / loan.file, as_recorded=as_recorded, cancel=cancel)
                except ScrublineError as error:
                    raise type(error)(
                        f"{cases[loan.moment.case_id].name}, {clocks(*loan.moment.range)}: {error}"
                    ) from error
                meter.reach(done := done + _length(loan))
            assignment = files.Assignment(
                query_set=replace(self.query_set(query_set), at=""),
                queries=[_blind(query) for query in queries],
                pools=pools,
                loans=loans,
                sizes={loan.file: (Path(folder) / loan.file).stat().st_size for loan in filmed},
            )
            files.write_assignment(assignment, Path(folder), Path(out))

    def import_assignment(self, path: AnyPath) -> QuerySet:
        """Importing it again, or into the library that sent it, changes nothing."""
        assignment = files.read_assignment(Path(path))
        query_set = replace(assignment.query_set, name=checked_name(assignment.query_set.name))
        queries = [replace(checked_query(_blind(query)), set_id=query_set.id) for query in assignment.queries]
        loans = [loan for loan in assignment.loans if loan.moment.case_id not in self._store.cases]
        lacking = [loan.file for loan in loans if loan.file and not (self._clips / loan.file).exists()]
        files.unpack_clips(Path(path), lacking, self._clips)
        with self._changing:
            book = self._book
            pools = [
                pool
                for pool in assignment.pools
                if pool.query_id not in book.pools or set(pool.moments) - {*book.candidates(pool.query_id)}
            ]
            sets = [] if query_set.id in book.sets else [query_set]
            self._record([*sets, *(query for query in queries if query.id not in book.queries), *pools, *loans])
            return self.query_set(query_set.id)

    def export_results(self, query_set: SetRef, out: AnyPath, *, by: str) -> int:
        """This person's judgements, under their name. Returns how many stand."""
        with self._changing:
            keys, who = {query.id for query in self.queries(query_set)}, fold(person(by))
            own = [
                one for one in self._book.log if one.query_id in keys and fold(one.author) == who and not one.settles
            ]
            standing = sum(len(self._book.own(key, by)) for key in keys)
        if not own:
            raise LibraryError(f"{by} has judged nothing in that set")
        files.write_results(files.Results(judgements=own), Path(out))
        return standing

    def import_results(self, path: AnyPath) -> list[Judgement]:
        """Those that were new, so none the second time. An older file never undoes a newer one."""
        judgements = files.read_results(Path(path)).judgements
        with self._changing:
            if any(one.query_id not in self._book.queries for one in judgements):
                raise FormatError(f"{Path(path).name} answers an assignment from another library")
            for one in judgements:
                times = [own for own in (one.moment and one.moment.range, one.trimmed) if own]
                if one.settles or not one.author.strip() or not all(0 <= start < end for start, end in times):
                    raise FormatError(f"{Path(path).name} holds a judgement that Scrubline did not write")
            return [record for record in self._record(judgements) if isinstance(record, Judgement)]

    @property
    def _clips(self) -> Path:
        return self.folder / "assignments"

    def _loans(self, moments: set[Moment], as_recorded: bool) -> list[Loan]:
        by_case: dict[str, list[Moment]] = defaultdict(list)
        for moment in sorted(moments):
            by_case[moment.case_id].append(moment)
        loans = []
        for case_id, own in by_case.items():
            case = self.case(case_id)
            if not (end_us := sum(part.duration_us for part in case.parts)):
                loans += [Loan(moment, text=self._told(case, moment, identified=False)) for moment in own]
            for times in merge((max(0, one.start_us - MARGIN_US), min(end_us, one.end_us + MARGIN_US)) for one in own):
                loans.append(Loan(Moment(case_id, *times), f"{content_id(case_id, times, as_recorded)}.mp4"))
        return loans

    def _told(self, case: Case, moment: Moment, *, identified: bool = True) -> str:
        _, layers = self._contents(self.timeline(case), identified)
        spans = meeting(spans_of(layers, *LABEL_TRACKS, Track.TRANSCRIPT), moment.range)
        return "; ".join(dict.fromkeys(span.entry.text for span in spans))[:LONGEST_TEXT]


def _blind(query: Query) -> Query:
    """The kind and the meaning could give the answer away, as "absent" does, and a draft holds it."""
    return Query(query.id, query.set_id, query.turns, case_id=query.case_id)


def _length(loan: Loan) -> int:
    return loan.moment.end_us - loan.moment.start_us
