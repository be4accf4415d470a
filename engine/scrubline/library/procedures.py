"""A library's procedures: their cases, editing them, and moving them between libraries."""

from __future__ import annotations

import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from scrubline.analysis.pipeline import check_heads
from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError
from scrubline.domain.identity import words_of
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Track, fold, spans_of
from scrubline.domain.teaching import (
    LabelledCase,
)
from scrubline.formats.procedure_pack import shipped_packs, unpack_pack_file, write_pack, write_pack_file
from scrubline.jobs.progress import ignore_progress
from scrubline.jobs.worker import Worker
from scrubline.learning.labels import in_one_spelling, vocabulary
from scrubline.library import intake
from scrubline.library.core import AnyPath
from scrubline.library.documents import Documents
from scrubline.library.shelf import Record
from scrubline.library.vocabulary import ordinary_words, terms_of
from scrubline.models.heads import Heads

MOST_CASES = 200
"""Of a procedure's labelled cases with video, and again of those without, the newest this many are learned from."""


class Procedures(Documents):
    def procedure(self, name: str) -> Procedure:
        """By any of its names. One without a pack has a name alone."""
        return find_procedure(intake.checked_name(name), self.packs())

    def cases_of(self, procedure: str) -> list[Case]:
        """Newest first."""
        return self._filed_under(intake.checked_name(procedure))[::-1]

    def labelled_cases(self, procedure: str) -> list[LabelledCase]:
        """What Teach would learn from: never a model's guess."""
        found: dict[bool, list[LabelledCase]] = {True: [], False: []}
        for case in self.cases_of(procedure):
            if len(own := found[bool(case.parts)]) < MOST_CASES and (labelled := self._labelled(case)).layers:
                own.append(labelled)
        return found[True] + found[False]

    def model_source(self, procedure: str) -> str:
        """Where its model came from: "no model", "as shipped", "taught" or "imported"."""
        pack = self.procedure(procedure)
        if pack.heads in (None, self._shelf.shipped(pack.name).heads):
            return "as shipped" if pack.heads else "no model"
        record = self._shelf.record(pack.name)
        return "taught" if record and record.verdicts else "imported"

    def model_digests(self) -> dict[str, str]:
        """By procedure. One changes when, and only when, its model does."""
        with self._changing:
            return {one.name: hashlib.sha256(one.heads.read_bytes()).hexdigest() for one in self.packs() if one.heads}

    def draft_procedure(self, procedure: str) -> Procedure:
        """To edit and save. One that has no vocabulary yet is given that of its cases' labels."""
        pack = self.procedure(procedure)
        if pack.phases or pack.steps or pack.entities or pack.actions:
            return pack
        cases = in_one_spelling(self.labelled_cases(procedure), pack)
        entries = {span.entry for own in cases for span in spans_of(own.layers, Track.ACTIONS)}
        instruments = _terms(sorted(entry.subject for entry in entries))
        return replace(
            pack,
            phases=_terms(vocabulary(cases, Track.PHASES)),
            steps=_terms(vocabulary(cases, Track.STEPS)),
            entities=instruments | _terms(sorted(entry.object for entry in entries)),
            instruments=tuple(instruments),
            actions=_terms(sorted(entry.action for entry in entries)),
        )

    def save_procedure(self, procedure: Procedure) -> Procedure:
        """Make a procedure, or change its vocabulary. Its model stays."""
        with self._changing:
            name = self.procedure(procedure.name).name
            kept = self._shelf.record(name) or Record("")
            self._put(replace(procedure, name=name), self._shelf.own_heads(name), replace(kept, change="Edit"))
            return self.procedure(name)

    def last_procedure_change(self, procedure: str) -> str | None:
        """What `go_back` would take back: "Teach", "Edit" or "Import"."""
        record = self._shelf.record(self.procedure(procedure).name)
        return record.change if record else None

    def go_back(self, procedure: str) -> str:
        """Take back the last change to a procedure. Timelines stay as they are until they are analysed again."""
        with self._changing:
            if not (change := self.last_procedure_change(procedure)):
                raise LibraryError(f"{procedure} has not been taught or changed in this library")
            self._shelf.go_back(self.procedure(procedure).name)
            self._store.revision += 1
            return change

    def export_procedure(self, procedure: str, out: AnyPath) -> None:
        """Its vocabulary and model: no frame, case, name or date."""
        pack = self.procedure(procedure)
        if pack not in self.packs():
            raise LibraryError(f"{procedure} has no pack yet; edit or teach it first")
        self._refuse_names(pack)
        self._permit_export([], identified=False)
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            write_pack(pack, pack.heads.read_bytes() if pack.heads else None, Path(folder))
            write_pack_file(Path(folder), Path(out))

    def import_procedure(self, path: AnyPath) -> Procedure:
        """It takes the place of the procedure of its name, until `go_back`. One without a model keeps the present."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder, closing(Worker()) as worker:
            pack = unpack_pack_file(Path(path), Path(folder))
            if pack.heads:
                worker.run(check_heads, ignore_progress, None, pack)
            with self._changing:
                name = self.procedure(pack.name).name
                kept = None if pack.heads else self._shelf.record(name)
                heads = pack.heads.read_bytes() if pack.heads else self._shelf.own_heads(name)
                self._put(replace(pack, name=name), heads, Record("Import", kept.verdicts if kept else {}))
        return self.procedure(name)

    def _refuse_names(self, pack: Procedure) -> None:
        """A pack takes its words from the cases' labels. A word that most of their names share is nobody's."""
        cases, shipped = self.cases_of(pack.name), ordinary_words(shipped_packs())
        counts = Counter(word for case in cases for word in set(words_of(case.name)))
        shared = {word for word, count in counts.items() if count > max(1, len(cases) / 2)}
        shared -= {word for case in cases for word in words_of(case.surgeon)}
        names = self._names_among(cases, (), replace(shipped, clinical=shipped.clinical | shared))
        texts = [*terms_of(pack), *pack.descriptions.values()]
        if pack.heads:
            heads = Heads.load(pack.heads)
            texts += [label for segmenter in heads.segmenters.values() for label in segmenter.labels]
            texts += [*heads.actions.phases, *(entry.text for entry in heads.actions.entries)] if heads.actions else []
        if named := next((text for text in texts if names.scrub(text) != text), None):
            raise LibraryError(
                f"the pack was not exported, because {named!r} holds the name of a case or a person; "
                "reword it in the procedure and in the cases' labels, and teach again"
            )

    def _put(self, procedure: Procedure, heads: bytes | None, record: Record) -> None:
        self._shelf.put(procedure, heads, record)
        self._store.revision += 1  # Search and captions take their words from the packs.

    def _labelled(self, case: Case) -> LabelledCase:
        with self._changing:
            return LabelledCase.of(case, self._store.layers(case.id))


def _terms(labels: Iterable[str]) -> dict[str, tuple[str, ...]]:
    return {fold(label): () for label in labels if fold(label)}
