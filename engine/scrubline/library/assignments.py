"""Labelling on another machine: sending queries with their clips, and taking the judgements back."""

from __future__ import annotations

import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from scrubline.analysis.privacy.screening import Screening
from scrubline.domain.annotation import Judgement, Loan, Moment, Pool, Query, QuerySet
from scrubline.domain.case import Case
from scrubline.domain.collection import Excerpt
from scrubline.domain.errors import FormatError, LibraryError, MediaError
from scrubline.domain.intervals import SECOND, Range, merge, overlap
from scrubline.domain.spans import LABEL_TRACKS, Track, fold, meeting, spans_of
from scrubline.formats import assignment as files
from scrubline.formats.archive import check_suffix
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library.annotating import SetRef, checked_query, content_id, person
from scrubline.library.core import AnyPath
from scrubline.library.documents import Documents
from scrubline.library.intake import checked_name
from scrubline.library.judging import Judging
from scrubline.library.safekeeping import Safekeeping

MARGIN_US = 5 * SECOND
"""A clip runs on this far beyond its candidates, so that they can be trimmed outwards."""
LONGEST_TEXT = 2000


@dataclass(frozen=True)
class Footage:
    """How to show a moment: from its case, or from a clip that came with an assignment."""

    videos: Sequence[tuple[Path, int] | tuple[Path, int, str]]
    """As `Recording` takes them. Empty where the case has no video."""
    extent: Range
    """The times of the case that they hold."""
    text: str = ""
    """Without video, what the timeline says there."""


class Assignments(Judging, Documents, Safekeeping):
    def footage(self, moment: Moment) -> Footage:
        with self._changing:
            case, extent = self._store.cases.get(moment.case_id), self._extent(moment)
            loans = [loan for loan in self._book.loans[moment.case_id] if loan.moment.range == extent]
        if not extent:
            raise LibraryError("that moment is not in the library")
        if case:
            filmed = moment.start_us < case.video_us
            return Footage(case.videos, extent) if filmed else Footage([], extent, *self._told(case, [moment]))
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
        check_suffix(Path(out), files.ASSIGNMENT)
        self.pool(query_set, report, cancel)
        with self._changing:
            queries, cases = self.queries(query_set), self._store.cases
            found = {query.id: self._book.candidates(query.id) for query in queries}
        pools = [Pool(key, tuple(sorted(one for one in own if one.case_id in cases))) for key, own in found.items()]
        if not (moments := {moment for pool in pools for moment in pool.moments}):
            raise LibraryError("the set has no query with anything to judge")
        by_case: dict[str, list[Moment]] = defaultdict(list)
        for moment in sorted(moments):
            by_case[moment.case_id].append(moment)
        self._permit_export(by_case, identified=as_recorded)
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            loans, scrub, meter = [], self._query_scrubber(), Meter(report, "Making clips", len(moments))
            done = 0
            for case_id, own in by_case.items():
                case = self.case(case_id)
                try:
                    clips = self._make_clips(case, own, Path(folder), as_recorded, cancel)
                except MediaError as error:
                    raise MediaError(f"{case.name}: {error}") from error
                unfilmed = [one for one in own if not any(overlap(one.range, clip.moment.range) for clip in clips)]
                texts = self._told(case, unfilmed, identified=False)
                loans += [*clips, *(Loan(one, text=text) for one, text in zip(unfilmed, texts, strict=True))]
                meter.reach(done := done + len(own))
            named = self.query_set(query_set)
            assignment = files.Assignment(
                query_set=QuerySet(named.id, scrub(named.name)),
                queries=[_blind(replace(query, turns=tuple(map(scrub, query.turns)))) for query in queries],
                pools=pools,
                loans=loans,
                sizes={loan.file: (Path(folder) / loan.file).stat().st_size for loan in loans if loan.file},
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
            queries, who = self.queries(query_set), fold(person(by))
            keys = {query.id for query in queries}
            own = [
                one for one in self._book.log if one.query_id in keys and fold(one.author) == who and not one.settles
            ]
            standing = sum(len(self._book.own(key, by)) for key in keys)
        if not own:
            raise LibraryError(f"{by} has judged nothing in that set")
        judged = {one.query_id for one in own}
        # What came with the assignment bears no time.
        written = [query for query in queries if query.at and query.id in judged]
        self._permit_export({one.moment.case_id for one in own if one.moment}, identified=True)
        files.write_results(files.Results(judgements=own, queries=written), Path(out))
        return standing

    def import_results(self, path: AnyPath) -> list[Judgement]:
        """Those that were new, so none the second time. An older file never undoes a newer one."""
        results = files.read_results(Path(path))
        with self._changing:
            book, judgements = self._book, results.judgements
            written = {
                query.id: checked_query(query)
                for query in results.queries
                if query.set_id in book.sets and query.id not in book.queries
            }
            if any(one.query_id not in book.queries and one.query_id not in written for one in judgements):
                raise FormatError(f"{Path(path).name} answers an assignment from another library")
            for one in judgements:
                times = [own for own in (one.moment and one.moment.range, one.trimmed) if own]
                if one.settles or not one.author.strip() or not all(0 <= start < end for start, end in times):
                    raise FormatError(f"{Path(path).name} holds a judgement that Scrubline did not write")
            return [one for one in self._record([*written.values(), *judgements]) if isinstance(one, Judgement)]

    @property
    def _clips(self) -> Path:
        return self.folder / "assignments"

    def _make_clips(
        self, case: Case, moments: Sequence[Moment], folder: Path, as_recorded: bool, cancel: threading.Event | None
    ) -> list[Loan]:
        """There is none where the video does not reach, or where all of it must be hidden."""
        end_us = case.video_us
        filmed = (one for one in moments if one.start_us < end_us)
        ranges = merge((max(0, one.start_us - MARGIN_US), min(end_us, one.end_us + MARGIN_US)) for one in filmed)
        if not ranges:
            return []
        cuts = self.screen([Excerpt(case.id, *times) for times in ranges], as_recorded=as_recorded, cancel=cancel).cuts
        loans = []
        for times in ranges:
            screening = Screening(tuple(cut for cut in cuts if overlap(cut.range, times)))
            if not screening.shows_nothing:
                loans.append(Loan(Moment(case.id, *times), f"{content_id(case.id, times, as_recorded)}.mp4"))
                self.save_screened_video(screening, folder / loans[-1].file, cancel=cancel)
        return loans

    def _told(self, case: Case, moments: Sequence[Moment], *, identified: bool = True) -> list[str]:
        """What the timeline says at each."""
        spans = spans_of(self._contents(self.timeline(case), identified)[1], *LABEL_TRACKS, Track.TRANSCRIPT)
        said = (dict.fromkeys(span.entry.text for span in meeting(spans, moment.range)) for moment in moments)
        return ["; ".join(texts)[:LONGEST_TEXT] or "Nothing can be shown here." for texts in said]

    def _query_scrubber(self) -> Callable[[str], str]:
        """A query may speak of any case, which it outlasts, or of anyone who labels."""
        cases = [*self.cases(), *self.removed_cases()]
        return partial(self._names_among(cases, self.labellers(), self._ordinary_words).scrub, prose=True)


def _blind(query: Query) -> Query:
    """The kind and the meaning could give the answer away, as "absent" does, and a draft holds it."""
    return Query(query.id, query.set_id, query.turns, case_id=query.case_id)
