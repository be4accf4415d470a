"""Transcribing what is said in a case, and correcting what the model heard."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scrubline.domain.case import Case, Part
from scrubline.domain.intervals import Range, merge, overlap, subtract
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, Span, Track
from scrubline.domain.speech import Corrector
from scrubline.formats.speech_corrections import FILE_NAME, corrections, save_corrections
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.worker import run_apart
from scrubline.library.core import CaseRef, LibraryCore
from scrubline.media.speech_sound import has_sound_track
from scrubline.store.cases import Edit

HEARD, CORRECTED = "speech", "speech corrected"
"""The sources of a transcript's two layers. The corrected one hides the model's own words, which stay beneath it so
that a correction can be taken back."""


class Narrating(LibraryCore):
    def transcribe(
        self,
        case: CaseRef,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
        *,
        language: str = "",
        if_needed: bool = False,
    ) -> int | None:
        """How many sentences were heard; None if no part has sound that subtitles do not already cover.

        With `if_needed`, parts that have any transcript but a person's are left alone. Setting `cancel` raises
        `Cancelled`, and the next run resumes.
        """
        case = self._with_video(case)
        wanted = _to_hear(case, self._store.layers(case.id), if_needed)
        if not wanted:
            return None
        from scrubline.analysis.narration import transcribe_parts

        self.speech_corrections()  # A fault in the table should show now, not after an hour.
        parts, cache = [part for part, _ in wanted], self.folder / "cache" / "speech"
        model, found = run_apart(transcribe_parts, report, cancel, parts, cache, language.strip().lower())
        origin = Origin(OriginKind.MODEL, model)
        spans = tuple(
            Span(Track.TRANSCRIPT, start_us + one.start_us, start_us + one.end_us, Entry(one.text), origin)
            for (_, (start_us, _)), said in zip(wanted, found, strict=True)
            for one in said
        )
        heard = [Layer(Track.TRANSCRIPT, origin, tuple(merge(times for _, times in wanted)), spans, HEARD)]
        with self._changing:
            before = self._store.layers(case.id)
            others = [layer for layer in before if layer.source != HEARD]
            layers = _corrected([*others, *heard * bool(spans)], Corrector(self.speech_corrections()))
            if layers != before:
                self._store.commit("Transcribe", [Edit(self.case(case), layers)])
        return len(spans)

    @property
    def speech_corrections_file(self) -> Path:
        """The library's own rows. It need not exist."""
        return self.folder / FILE_NAME

    def speech_corrections(self) -> dict[str, str]:
        """What is meant, by what is heard: the shipped table with this library's on top."""
        return corrections(self.speech_corrections_file)

    def set_speech_corrections(self, table: Mapping[str, str]) -> int:
        """Make this the whole table, and apply it."""
        with self._changing:
            save_corrections(self.speech_corrections_file, table)
            return self.apply_speech_corrections()

    def apply_speech_corrections(self, *, if_edited: bool = False) -> int:
        """Correct every transcript that was made here afresh, as one step to undo. Returns how many changed.

        With `if_edited`, only if the library has a table of its own that differs from the one last applied.
        """
        stamp = self.folder / "cache" / "speech" / "applied"
        if if_edited and not self.speech_corrections_file.exists() and not stamp.exists():
            return 0
        with self._changing:
            table = self.speech_corrections()
            digest = hashlib.sha256(repr(sorted(table.items())).encode()).digest()
            with suppress(OSError):
                if if_edited and stamp.read_bytes() == digest:
                    return 0
            corrector, edits = Corrector(table), []
            for case in self.cases():
                before = self._store.layers(case.id) if case.parts else []
                if (layers := _corrected(before, corrector)) != before:
                    edits.append(Edit(case, layers))
            if edits:
                self._store.commit("Correct transcripts", edits)
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.write_bytes(digest)
        return len(edits)


def _to_hear(case: Case, layers: Sequence[Layer], if_needed: bool) -> list[tuple[Part, Range]]:
    kinds = (OriginKind.IMPORT, OriginKind.MODEL) if if_needed else (OriginKind.IMPORT,)
    known = [
        times for one in layers if one.track == Track.TRANSCRIPT and one.origin.kind in kinds for times in one.covered
    ]
    placed = ((part, (start_us, start_us + part.duration_us)) for part, start_us in case.part_starts)
    return [
        (part, times)
        for part, times in placed
        if (not any(overlap(times, one) for one in known) if if_needed else subtract(times, known))
        and has_sound_track(part.path)
    ]


def _corrected(layers: Sequence[Layer], corrector: Corrector) -> list[Layer]:
    result = []
    for layer in layers:
        if layer.source != CORRECTED:
            result.append(layer)
        if layer.source == HEARD:
            spans = tuple(replace(span, entry=Entry(corrector(span.entry.label))) for span in layer.spans)
            result += [replace(layer, spans=spans, source=CORRECTED)] * (spans != layer.spans)
    return result
