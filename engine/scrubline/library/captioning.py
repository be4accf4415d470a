"""Captions that a model writes, and the check that they must pass (docs/narration.md)."""

from __future__ import annotations

import threading
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

from scrubline.analysis.captioning import by_captioner, by_vlm
from scrubline.domain.caption_check import WRITTEN, CaptionCheck, Fault, Writer
from scrubline.domain.captions import compose_captions, counted
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import Range, merge, overlap
from scrubline.domain.spans import Entry, Layer, OriginKind, Span, Track
from scrubline.domain.video_language import Use
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.worker import Worker
from scrubline.library import video_language_shelf as shelf
from scrubline.library.core import CaseRef, LibraryCore
from scrubline.models.packs import Role, open_pack
from scrubline.store.cases import Edit


@dataclass(frozen=True)
class Captioned:
    written: int
    refused: Counter[Fault]

    @property
    def text(self) -> str:
        if not self.written and not self.refused:
            return "The captions are composed from the timeline."
        faults = ", ".join(f"{count:,} {fault}" for fault, count in self.refused.most_common())
        others = f" The composed ones stand where the model\u2019s failed the check: {faults}." if faults else ""
        return f"Wrote {counted(self.written, 'caption')}.{others}"


class Captioning(LibraryCore):
    def caption(
        self,
        case: CaseRef,
        by: Writer | str = Writer.TWIN,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
        *,
        within: Range | None = None,
    ) -> Captioned:
        """Replaces what a model wrote before, as one step to undo. People's and imported captions stay."""
        if by not in tuple(Writer):
            raise LibraryError(f"captions are written by {', '.join(Writer)}, not {by!r}")
        case = self.case(case)
        within = within or (0, case.duration_us)
        if within[0] >= within[1]:
            raise LibraryError("the stretch to caption must end after it starts")
        spans = [] if by == Writer.TWIN else self._written(case, Writer(by), within, report, cancel)
        with self._changing:
            now = self.timeline(case)
            if spans and now.case.parts != case.parts:
                raise LibraryError("the case's video was changed meanwhile; caption it again")
            check = CaptionCheck(now.twins, now.procedure)
            faults = {span: check.fault(span.entry.label, span.range) for span in spans}
            passed = [span for span in spans if not faults[span]]
            old = [span for layer in now.stored if layer.origin in WRITTEN.values() for span in layer.spans]
            redone = merge([within, *(span.range for span in spans)])
            kept = [span for span in old if not any(overlap(span.range, piece) for piece in redone)]
            layers = [layer for layer in now.stored if layer.origin not in WRITTEN.values()]
            for origin in WRITTEN.values():
                if own := sorted((one for one in kept + passed if one.origin == origin), key=lambda one: one.range):
                    layers.append(Layer(Track.CAPTIONS, origin, tuple(merge(one.range for one in own)), tuple(own)))
            if passed or len(kept) < len(old):
                self._store.commit("Write captions", [Edit(now.case, layers)])
        return Captioned(len(passed), Counter(filter(None, faults.values())))

    def _written(
        self, case: CaseRef, by: Writer, within: Range, report: Report, cancel: threading.Event | None
    ) -> list[Span]:
        timeline = self.timeline(self._with_video(case))
        case, twins, procedure = timeline.case, timeline.twins, timeline.procedure
        composed = compose_captions(timeline.spans(Track.PHASES), twins, procedure).spans
        if not composed:
            raise LibraryError("captions follow the phases, and the case has none; analyse or label it first")
        stated = (one for one in timeline.layers if one.track == Track.CAPTIONS and one.origin.kind != OriginKind.MODEL)
        taken = merge(piece for layer in stated for piece in layer.covered)
        shown = ((one.start_us, min(one.end_us, case.video_us)) for one in composed if one.start_us < case.video_us)
        windows = [(a, b) for a, b in shown if overlap((a, b), within) and not any(x <= a and b <= y for x, y in taken)]
        if not windows:
            raise LibraryError("that stretch has no phase on video that people or imports have not captioned already")
        with closing(Worker()) as worker:
            if by == Writer.VLM:
                texts = worker.run(by_vlm, report, cancel, case, windows, open_pack(Role.VLM), twins, procedure)
            elif pack := shelf.serving(self.folder).get((procedure.name, Use.CAPTIONS)):
                texts = worker.run(by_captioner, report, cancel, case, windows, pack, self._feature_cache)
            else:
                raise LibraryError(
                    "no captioner has passed its test for this case's procedure; run `scrubline train video-language`"
                )
        return [Span(Track.CAPTIONS, *own, Entry(text), WRITTEN[by]) for own, text in zip(windows, texts, strict=True)]
