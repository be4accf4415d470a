"""Writing out what a timeline says. Unless asked, a document leaves out whose operation it was."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from scrubline.domain.alignment import Stage
from scrubline.domain.captions import COMPOSED
from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, LibraryError, MediaError, ModelError
from scrubline.domain.identity import KnownNames, Vocabulary
from scrubline.domain.intervals import merge, overlap
from scrubline.domain.spans import LABEL_TRACKS, Layer, Origin, OriginKind, Span, Track, spans_of
from scrubline.domain.statistics import TIMED_TRACKS, CaseTimes, Comparison
from scrubline.formats.case_file import write_case_file
from scrubline.formats.procedure_pack import shipped_packs
from scrubline.formats.report import CaseReport, Still, outline, report_pdf
from scrubline.formats.subtitles import Cue, subrip, webvtt
from scrubline.formats.table import span_table, times_table
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.writing import write_whole
from scrubline.library.comparing import Comparing
from scrubline.library.core import AnyPath, CaseRef
from scrubline.library.pictures import Pictures
from scrubline.library.timeline import Timeline
from scrubline.library.vocabulary import ordinary_words

SUFFIXES = (".json", ".vtt", ".srt", ".csv", ".eaf", ".pdf")
LEFT_OUT = "the case\u2019s name, date, surgeon, tags, notes, video paths and labellers\u2019 names"
MOST_STILLS = 12

_STILL_PLACES = (0.5, 0.25, 0.75)
"""How far through a phase its still is sought, in turn, until one may be shown."""


class Documents(Comparing, Pictures):
    """`identified` keeps `LEFT_OUT`. `as_recorded` leaves a report's stills unmasked."""

    def export_case(
        self,
        case: CaseRef,
        out: AnyPath,
        *,
        identified: bool = False,
        as_recorded: bool = False,
        transcript: bool = False,
    ) -> None:
        """By extension: one of `SUFFIXES`. With `transcript`, subtitles hold what was said and not the captions."""
        out = Path(out)
        suffix = out.suffix.lower()
        if suffix not in SUFFIXES:
            raise FormatError(f"{out.name}: a case is exported as {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}")
        self._permit_export([self.case(case)], identified or (as_recorded and suffix == ".pdf"))
        if suffix == ".json":
            write_case_file(out, *self._contents(self.timeline(case), identified))
        else:
            made = self.document(case, suffix, identified=identified, as_recorded=as_recorded, transcript=transcript)
            write_whole(out, made)

    def document(
        self,
        case: CaseRef,
        suffix: str,
        *,
        identified: bool = False,
        as_recorded: bool = False,
        transcript: bool = False,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> bytes:
        """What `export_case` would write, to preview. A case file's video paths depend on where it is saved."""
        if suffix not in SUFFIXES:
            raise FormatError(f"a case is exported as {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}")
        if suffix == ".json":
            with TemporaryDirectory(dir=self.folder) as folder:
                out = Path(folder, "preview.json")
                write_case_file(out, *self._contents(self.timeline(case), identified))
                return out.read_bytes()
        timeline = self.timeline(case)
        if suffix == ".pdf":
            return report_pdf(self._report(timeline, identified, as_recorded, report, cancel))
        shown, layers = self._contents(timeline, identified)
        if suffix in (".csv", ".eaf"):
            from scrubline.formats.elan import elan_document

            stated = [layer for layer in layers if layer.origin != COMPOSED]
            write = span_table if suffix == ".csv" else elan_document
            return write(shown, (span for track in Track for span in spans_of(stated, track)))
        return (webvtt if suffix == ".vtt" else subrip)(_cues(layers, transcript))

    def times_document(self, cases: Sequence[CaseRef], *, identified: bool = False) -> bytes:
        """A CSV table of phase, step and instrument times, with a row for each case."""
        found = {case.id: case for case in map(self.case, cases)}
        tracks: dict[str, dict[Track, CaseTimes]] = {case_id: {} for case_id in found}
        for case in {case.procedure or case.id: case for case in found.values()}.values():
            for track in TIMED_TRACKS:
                for times in self._times(case, track):
                    tracks.get(times.case.id, {})[track] = times
        if identified:
            return times_table([(case, tracks[case.id]) for case in found.values()])
        rows, origins = [], self._statistics.origins(found)
        for case in found.values():
            names = KnownNames(case, origins[case.id], self._ordinary_words)
            rows.append((names.case(), {track: one.renamed(names.scrub) for track, one in tracks[case.id].items()}))
        return times_table(rows)

    def export_times(self, cases: Sequence[CaseRef], out: AnyPath, *, identified: bool = False) -> None:
        self._permit_export(map(self.case, cases), identified)
        write_whole(Path(out), self.times_document(cases, identified=identified))

    @cached_property
    def _ordinary_words(self) -> Vocabulary:
        """A library's own packs are made from people's labels, so a word in one may yet be a name."""
        return ordinary_words(shipped_packs())

    def _known_names(self, case: Case) -> KnownNames:
        return KnownNames(case, self._statistics.origins([case.id])[case.id], self._ordinary_words)

    def _names_among(self, cases: Sequence[Case], people: Iterable[str], vocabulary: Vocabulary) -> KnownNames:
        """For text that belongs to no one case."""
        names = KnownNames(Case("", "", 0), (Origin(OriginKind.PERSON, one) for one in people), vocabulary)
        origins = self._statistics.origins([case.id for case in cases])
        for case in cases:
            names.include(KnownNames(case, origins[case.id], vocabulary))
        return names

    def _contents(self, timeline: Timeline, identified: bool) -> tuple[Case, Sequence[Layer]]:
        if identified:
            return timeline.case, timeline.layers
        names = self._known_names(timeline.case)
        return names.case(), names.layers(timeline.layers)

    def _report(
        self, timeline: Timeline, identified: bool, as_recorded: bool, report: Report, cancel: threading.Event | None
    ) -> CaseReport:
        case, layers = self._contents(timeline, identified)
        scrub = str if identified else self._known_names(timeline.case).scrub
        comparisons = [_own(self.compare(case, track), scrub) for track in TIMED_TRACKS]
        remarks = [] if identified else [f"Left out: {LEFT_OUT}. Read it through before handing it on."]
        stills = []
        try:
            stills = self._stills(timeline.case, outline(layers), as_recorded, report, cancel)
        except MediaError:  # Its message may name the file.
            remarks.append("There are no stills, because the video could not be read.")
        except ModelError:
            remarks.append("There are no stills, because the models that check pictures could not be loaded.")
        if stills:
            checked = "Stills were checked automatically for views outside the body, text and faces."
            remarks.append("Stills are as recorded, with nothing masked." if as_recorded else checked)
        return CaseReport(
            case, timeline.procedure, layers, [one for one in comparisons if one.figures], stills, remarks
        )

    def _stills(
        self, case: Case, stages: Sequence[Stage], as_recorded: bool, report: Report, cancel: threading.Event | None
    ) -> list[Still]:
        """One from the longest occurrence of each phase that the video reaches."""
        video_us = case.video_us
        filmed = [stage._replace(end_us=min(stage.end_us, video_us)) for stage in stages if stage.start_us < video_us]
        longest: dict[str, Stage] = {}
        for stage in sorted(filmed, key=lambda stage: stage.start_us - stage.end_us):
            longest.setdefault(stage.name, stage)
        wanted = sorted(list(longest.values())[:MOST_STILLS], key=lambda stage: stage.start_us)
        stills: dict[Stage, Still] = {}
        for place in _STILL_PLACES:
            if lacking := [stage for stage in wanted if stage not in stills or stills[stage].pixels is None]:
                times_us = [stage.start_us + int(place * (stage.end_us - stage.start_us)) for stage in lacking]
                pictures = self.shareable_stills(case, times_us, as_recorded=as_recorded, report=report, cancel=cancel)
                stills |= {still.stage: still for still in map(Still, lacking, times_us, pictures)}
        return list(stills.values())


def _own(comparison: Comparison, scrub: Callable[[str], str]) -> Comparison:
    """A label that only other cases have could hold one of their names."""
    figures = tuple(replace(figure, name=scrub(figure.name)) for figure in comparison.figures if figure.own)
    return replace(comparison, figures=figures)


def _cues(layers: Sequence[Layer], transcript: bool) -> list[Cue]:
    spans = (not transcript and spans_of(layers, Track.CAPTIONS)) or spans_of(layers, Track.TRANSCRIPT)
    if not spans:
        raise LibraryError(f"the case has no {'transcript' if transcript else 'captions, phases or transcript'}")
    guesses = merge(span.range for span in spans_of(layers, *LABEL_TRACKS) if span.origin.kind == OriginKind.MODEL)

    def mark(span: Span) -> str:
        if span.origin == COMPOSED and not any(overlap(span.range, guess) for guess in guesses):
            return "[auto] "
        return "[model\u2019s guess] " if span.origin.kind == OriginKind.MODEL else ""

    return [Cue(*span.range, mark(span) + span.entry.label) for span in spans]
