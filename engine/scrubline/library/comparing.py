"""Setting a case beside the others of its procedure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError
from scrubline.domain.spans import Track, fold
from scrubline.domain.statistics import TIMED_TRACKS, CaseTimes, Comparison, TrendPoint, compare, excerpts, trend
from scrubline.library.core import AnyPath, CaseRef, LibraryCore
from scrubline.store.statistics import StatisticsStore


class Comparing(LibraryCore):
    """`track` is phases, steps or actions, which are timed by instrument."""

    def __init__(self, folder: AnyPath | None = None) -> None:
        super().__init__(folder)
        self._statistics = StatisticsStore(self._database)
        self._timed: dict[Track, list[CaseTimes]] = {}
        self._timed_for: tuple[int, list[Case]] | None = None

    def peers(self, case: CaseRef, surgeon: str | None = None) -> list[Case]:
        """The cases of the same procedure, oldest first and this one included. Without a procedure it has no others."""
        case = self.case(case)
        alike = self._filed_under(case.procedure) if case.procedure else [case]
        return [one for one in alike if _is_by(one, surgeon)]

    def compare(self, case: CaseRef, track: Track = Track.PHASES, surgeon: str | None = None) -> Comparison:
        """The case's times against those of the other cases of its procedure, or of one surgeon's."""
        case = self.case(case)
        times = self._times(case, track)
        own = next((one for one in times if one.case.id == case.id), None)
        return compare(track, own, [one for one in times if one is not own and _is_by(one.case, surgeon)])

    def trend(
        self, case: CaseRef, track: Track = Track.PHASES, name: str | None = None, surgeon: str | None = None
    ) -> list[TrendPoint]:
        """The time of one phase, step or instrument, or else from the first to the last, over the case's peers."""
        times = [one for one in self._times(self.case(case), track) if _is_by(one.case, surgeon)]
        return trend(times, name and fold(name))

    def _times(self, case: Case, track: Track) -> list[CaseTimes]:
        """Those of the case's peers that have labels on the track. They are kept until the library changes."""
        if track not in TIMED_TRACKS:
            raise LibraryError(f"times are compared for {', '.join(TIMED_TRACKS)}, not for {track}")
        with self._changing:
            peers = self.peers(case)
            if self._timed_for != (self._store.revision, peers):
                self._timed, self._timed_for = {}, (self._store.revision, peers)
            for needed in (Track.PHASES, track):
                if needed not in self._timed:
                    self._timed[needed] = self._read_times(peers, needed)
            partial = excerpts(self._timed[Track.PHASES])
            return [replace(one, whole=False) if one.case.id in partial else one for one in self._timed[track]]

    def _read_times(self, cases: Sequence[Case], track: Track) -> list[CaseTimes]:
        times = self._statistics.times(track, [case.id for case in cases])
        covered = self._statistics.covered(track, times)
        return [CaseTimes.build(case, track, times[case.id], covered[case.id]) for case in cases if case.id in times]


def _is_by(case: Case, surgeon: str | None) -> bool:
    return surgeon is None or fold(case.surgeon) == fold(surgeon)
