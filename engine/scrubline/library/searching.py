"""Asking questions of the library."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, ModelError
from scrubline.formats.queries import AnsweredQuery, read_queries
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.learning.jobs import Models
from scrubline.library.core import AnyPath, CaseRef, LibraryCore
from scrubline.library.search_shelf import SearchShelf
from scrubline.store.conversations import ConversationStore

if TYPE_CHECKING:  # Search is slow to import, and most commands do not use it.
    from scrubline.search.conversation import Conversation
    from scrubline.search.engine import SearchEngine


class Searching(LibraryCore):
    def __init__(self, folder: AnyPath | None = None) -> None:
        super().__init__(folder)
        self._search_shelf = SearchShelf(self.folder / "search")
        self._engine: SearchEngine | None = None
        self._switching = threading.Lock()
        """Held to make the engine, and to change its models."""

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        super().close()

    def conversation(self, cases: CaseRef | Sequence[CaseRef] | None = None, *, kept: bool = False) -> Conversation:
        """About one case, several, or with None the whole library. A `kept` one carries on where it last stopped."""
        from scrubline.search.conversation import Conversation

        chosen = [cases] if isinstance(cases, Case | str) else cases
        scope = tuple(dict.fromkeys(self.case(case).id for case in chosen)) if chosen else None
        return Conversation(self._search_engine(), scope, ConversationStore(self._database) if kept else None)

    def evaluate_search(self, queries: AnyPath, report: Report = ignore_progress, *, ablations: bool = True) -> str:
        """A table of recall and rank on a file of queries with answers."""
        from scrubline.learning.search_eval import PRODUCT, SearchEvaluation, format_table

        answered = read_queries(Path(queries), AnsweredQuery)
        if not answered:
            raise FormatError(f"{queries} holds no query")
        evaluation = SearchEvaluation(self._search_engine(), lambda name: self.case(name).id)
        return format_table(
            [query.kind for query in answered],
            evaluation.ranks(answered, [*evaluation.methods] if ablations else [PRODUCT], report),
        )

    def prepare_search(self, cancel: threading.Event | None = None) -> None:
        """Load the models and index the library ahead of the first question, which reports any missing model."""
        with suppress(ModelError):
            self._search_engine().warm_up(cancel)

    def index_search(self, report: Report = ignore_progress) -> None:
        """Only the part of `prepare_search` that is kept on disk, for a process that will not itself be searching."""
        with suppress(ModelError):
            self._search_engine().index(report)

    def _search_engine(self) -> SearchEngine:
        if not self._engine:
            with self._switching:
                self._engine = self._engine or self._search_shelf.load(self._new_engine)
        return self._engine

    def _new_engine(self, models: Models) -> SearchEngine:
        from scrubline.search.engine import SearchEngine

        return SearchEngine(self._store, self._derived, self.packs, self.folder / "cache", *models)
