"""Writing out what a recording shows (docs/privacy.md)."""

from __future__ import annotations

import threading
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from scrubline.analysis.privacy.screening import ROUNDING_US, Cut, Screening
from scrubline.domain.case import Case
from scrubline.domain.collection import Excerpt
from scrubline.domain.errors import LibraryError, MediaError, stop_if
from scrubline.domain.intervals import SECOND, Range, overlap
from scrubline.domain.spans import Stroke, Track, fold
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.jobs.worker import run_apart
from scrubline.library.core import AnyPath, CaseRef, LibraryCore
from scrubline.media.export import STILL_SUFFIXES, VIDEO_SUFFIXES, check_destination, write_still, write_video
from scrubline.media.picture import Box, Pixels
from scrubline.media.probe import content_id
from scrubline.media.recording import Recording
from scrubline.media.shots import Shot
from scrubline_resources import ROOT

NOTHING_LEFT = "none of the picture looks like a view inside the body, so all of it would be hidden"
_REMEMBERED = 64


class Pictures(LibraryCore):
    """`masks` are further boxes to black out: x0, y0, x1, y1 as fractions of the whole frame."""

    _checked: Sequence[tuple[Cut, Cut]] = ()
    """Cuts before and after their check. A cut holds its case and what is marked hidden, so none goes out of date."""

    def export_still(
        self,
        case: CaseRef,
        time_us: int,
        out: AnyPath,
        *,
        as_recorded: bool = False,
        masks: Sequence[Box] = (),
        drawing: Sequence[Stroke] = (),
    ) -> Screening:
        self._check_request(out, STILL_SUFFIXES, masks)
        screening = self.screen([Excerpt(self.case(case).id, time_us, time_us + 1)], as_recorded=as_recorded)
        self.save_screened_still(screening, out, masks=masks, drawing=drawing)
        return screening

    def export_clip(
        self,
        case: CaseRef,
        start_us: int,
        end_us: int,
        out: AnyPath,
        *,
        as_recorded: bool = False,
        masks: Sequence[Box] = (),
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> Screening:
        excerpt = Excerpt(self.case(case).id, start_us, end_us)
        return self.export_reel([excerpt], out, as_recorded=as_recorded, masks=masks, report=report, cancel=cancel)

    def export_reel(
        self,
        excerpts: Sequence[Excerpt],
        out: AnyPath,
        *,
        as_recorded: bool = False,
        masks: Sequence[Box] = (),
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> Screening:
        self._check_request(out, VIDEO_SUFFIXES, masks)
        screening = self.screen(excerpts, as_recorded=as_recorded, report=report, cancel=cancel)
        self.save_screened_video(screening, out, masks=masks, report=report, cancel=cancel)
        return screening

    def shareable_stills(
        self,
        case: CaseRef,
        times_us: Sequence[int],
        *,
        as_recorded: bool = False,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> list[Pixels | None]:
        """The frames at these times as `export_still` would save them; None for one that must be hidden."""
        case = self._with_video(case)
        if not times_us:
            return []
        excerpts = [Excerpt(case.id, time_us, time_us + 1) for time_us in times_us]
        cuts = self.screen(excerpts, as_recorded=as_recorded, report=report, cancel=cancel).cuts
        with Recording(case.videos) as recording:
            return [None if cut.hidden else cut.render(cut.frame_at(recording, cut.range[0])).copy() for cut in cuts]

    def screen(
        self,
        excerpts: Sequence[Excerpt],
        *,
        as_recorded: bool = False,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> Screening:
        """Check the frames, to preview and then save them. A still is an excerpt of one microsecond."""
        if not excerpts:
            raise LibraryError("there are no clips to save")
        cases = {key: self._with_video(key) for key in {excerpt.case_id for excerpt in excerpts}}
        self._allow_export(cases.values(), as_recorded)
        cuts = [cut for one in excerpts for cut in _cuts(cases[one.case_id], one.start_us, one.end_us)]
        if not as_recorded:
            marked = {case.id: self._marked_outside(case) for case in cases.values()}
            cuts = self._check([replace(cut, hidden=marked[cut.case.id]) for cut in cuts], report, cancel)
        return Screening(tuple(cuts))

    def save_screened_still(
        self, screening: Screening, out: AnyPath, *, masks: Sequence[Box] = (), drawing: Sequence[Stroke] = ()
    ) -> None:
        self._check_request(out, STILL_SUFFIXES, masks, screening)
        self._permit_pictures(screening)
        cut = screening.cuts[0]
        with Recording(cut.case.videos) as recording:
            write_still(cut.render(cut.frame_at(recording, cut.range[0]), masks, drawing), Path(out))

    def save_screened_video(
        self,
        screening: Screening,
        out: AnyPath,
        *,
        masks: Sequence[Box] = (),
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> None:
        self._check_request(out, VIDEO_SUFFIXES, masks, screening)
        self._permit_pictures(screening)
        meter = Meter(report, "Saving", screening.duration_us)

        def shots() -> Iterator[Shot]:
            for cut, shift_us in screening.placed():
                for shot in cut.rendered_shots(masks):
                    stop_if(cancel)
                    yield replace(shot, start_us=shot.start_us + shift_us, end_us=shot.end_us + shift_us)
                    meter.reach(shot.end_us + shift_us)

        write_video(shots(), screening.size, Path(out))

    def _check(self, cuts: Sequence[Cut], report: Report, cancel: threading.Event | None) -> list[Cut]:
        """The latest are remembered, so that a preview which is shown again with other options comes at once."""
        from scrubline.analysis.privacy.scan import scan

        checked = dict(self._checked)
        if new := [cut for cut in dict.fromkeys(cuts) if cut not in checked]:
            checked.update(zip(new, run_apart(scan, report, cancel, new), strict=True))
        self._checked = list(checked.items())[-_REMEMBERED:]
        return [checked[cut] for cut in cuts]

    def _permit_pictures(self, screening: Screening) -> None:
        """A cut without a view has not been checked."""
        self._permit_export((cut.case for cut in screening.cuts), any(cut.view is None for cut in screening.cuts))

    def _marked_outside(self, case: Case) -> tuple[Range, ...]:
        labels = tomllib.loads((ROOT / "privacy" / "settings.toml").read_text("utf-8"))["hidden_events"]
        return tuple(span.range for span in self.timeline(case).spans(Track.EVENTS) if fold(span.entry.label) in labels)

    def _check_request(
        self, out: AnyPath, suffixes: tuple[str, ...], masks: Sequence[Box], screening: Screening | None = None
    ) -> None:
        path = Path(out)
        check_destination(path, suffixes)
        if path.is_file() and path.stat().st_size:
            # By content, so that a video is safe under any name, and after it has been moved.
            existing = content_id(path)
            if any(part.content_id == existing for case in self.cases() for part in case.all_parts):
                raise LibraryError(f"{path} is a case's own video; choose another name")
        for x0, y0, x1, y1 in masks:
            if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
                raise LibraryError(f"the mask {x0:g},{y0:g},{x1:g},{y1:g} is not left,top,right,bottom between 0 and 1")
        if screening and screening.shows_nothing:
            raise LibraryError(f"{NOTHING_LEFT}; --as-recorded saves it unchecked")


def _cuts(case: Case, start_us: int, end_us: int) -> Iterator[Cut]:
    """One for each file, since each has its own size and its own view."""
    if end_us <= start_us:
        raise LibraryError("a clip must end after it starts")
    with Recording(case.videos) as recording:
        recording.frame_at(start_us)  # Refuses a time at which there is no frame.
        # A length is shown to the second, so an end that was copied from it may be a little late.
        if end_us > recording.duration_us + SECOND:
            lasts = recording.duration_us / SECOND
            raise MediaError(f"The clip ends at {end_us / SECOND:g} s, but the recording lasts {lasts:g} s.")
        inside_us = min(end_us, recording.duration_us) - start_us
        for part, first_us in case.part_starts:
            last_us = first_us + part.duration_us
            if overlap((start_us, end_us), (first_us, last_us)) >= min(ROUNDING_US, (inside_us + 1) // 2):
                within = max(start_us, first_us), min(end_us, last_us)
                height, width = recording.frame_at(within[0]).pixels.shape[:2]
                yield Cut(case, within, (width, height))
