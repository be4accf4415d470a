"""The search pipeline over one library, and the conversations held with it."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from scrubline.domain.episodes import Episode
from scrubline.domain.errors import FormatError, LibraryError, ModelError
from scrubline.domain.plan import Edit, Mention, Plan, Ref, plain_words
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.formats.procedure_pack import shipped_packs
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.models.packs import Role, open_pack
from scrubline.search.answers import Answer, describe_plan
from scrubline.search.dialogue import apply_turn
from scrubline.search.grounding import Grounder, Known
from scrubline.search.language import LIBRARY_WIDE, Language
from scrubline.search.matching import Match, Matcher
from scrubline.search.ranking import rank
from scrubline.search.similarity import PassageSearch
from scrubline.search.wording import Wordings
from scrubline.store.cases import CaseStore
from scrubline.store.derived import DerivedStore
from scrubline.store.text_index import TextIndex, Vectors

MOST_WORDS = 60
MOST_CHARACTERS = 600
OTHER_PROCEDURE = 0.08
"""Across the library, a procedure counts if the words fit it within this of the procedure that they fit best."""


@dataclass(frozen=True)
class Context:
    """What a follow-up can refer to."""

    plan: Plan | None = None
    last_answer: Episode | None = None
    topic: str = ""
    """The turns since the last change of topic."""


@dataclass
class _Group:
    """The cases of one procedure, under whichever of its names they are filed."""

    procedure: Procedure
    names: set[str]
    known: dict[Known, None]


class SearchEngine:
    """Searches take turns. Models load on first use."""

    def __init__(self, cases: CaseStore, store: DerivedStore, cache: Path) -> None:
        self._cases, self._store = cases, store
        self._turn = threading.Lock()
        pack = open_pack(Role.TEXT)
        self._language = Language()
        self._indices = labels, passages = [
            TextIndex(cache / f"{name}-{pack.key}.hnsw", pack.width, self._language.embed)
            for name in ("labels", "passages")
        ]
        self._passages = PassageSearch(store, passages)
        self._embed_all = lru_cache(256)(self._language.embed)
        self._grounder = lru_cache(64)(
            lambda name, known: Grounder(find_procedure(name, shipped_packs()), known, labels.vectors, self._embed)
        )
        self._groups: dict[str, _Group] = {}
        self._grouped_at = self._indexed_at = -1

    def warm_up(self) -> None:
        with self._turn:
            self._language.cancel = None
            self._language.embed([LIBRARY_WIDE])
            self._language.plan(LIBRARY_WIDE, LIBRARY_WIDE)

    def close(self) -> None:
        self._language.close()
        with self._turn:
            self._language.close()
            for index in self._indices:
                index.save()

    def ask(
        self, turn: str, case_id: str | None, context: Context, report: Report, cancel: threading.Event | None
    ) -> tuple[Answer, Context]:
        if not turn.strip():
            raise LibraryError("the question is empty")
        if len(turn) > MOST_CHARACTERS or len(turn.split()) > MOST_WORDS:
            raise LibraryError(f"a question can have at most {MOST_WORDS} words and {MOST_CHARACTERS} characters")
        if case_id and case_id not in self._cases.cases:
            raise LibraryError("the case is no longer in the library")
        with self._turn:
            self._language.cancel = cancel
            step, note = self._imagine(turn, case_id)
            plan = apply_turn(context.plan, step, context.last_answer, self._embed)
            topic = f"{context.topic} {turn}" if step.edit in (Edit.NARROW, Edit.REPLACE) else turn
            matches, names = self._match(plan, case_id)

            vector = self._embed([topic])[0]
            if not case_id and self._indexed_at != (revision := self._cases.revision):
                self._passages.index_all(report)
                self._indexed_at = revision
            passages = self._passages.in_cases(vector, [case_id]) if case_id else self._passages.in_library(vector)
            hits, top = rank(plan, matches, passages, any(names), self._cases.cases)

        understood = describe_plan(plan, top.names if top else names) if top or any(names) else f"\u201c{topic}\u201d"
        if not hits:
            note = f"{self._why_nothing(plan, case_id, names, bool(passages))} {note}".strip()
        if step.edit != Edit.NONE:
            context = Context(plan, top.found.episode if top else None, topic)
        return Answer(understood, tuple(hits), note), context

    def _embed(self, texts: Sequence[str]) -> Vectors:
        return self._embed_all(tuple(texts))

    def _imagine(self, turn: str, case_id: str | None) -> tuple[Plan, str]:
        procedure = self._cases.cases[case_id].procedure if case_id else ""
        pack = find_procedure(procedure, shipped_packs())
        try:
            return self._language.plan(pack.name or LIBRARY_WIDE, turn), ""
        except (ModelError, FormatError) as error:
            note = f"Searched by similarity alone, without order or follow-ups, because {error}."
            return Plan(target=Ref((Mention(plain_words(turn)),))), note

    def _match(self, plan: Plan, case_id: str | None) -> tuple[list[Match], list[str]]:
        """The matches, and the name of the best reading of each ref, whether or not it found anything."""
        refs = plan.refs()
        if self._grouped_at != (revision := self._cases.revision):
            self._groups, self._grouped_at = self._read_groups(None), revision
        in_scope = self._read_groups(case_id) if case_id else self._named(plan.procedure_words)
        if plan.edit == Edit.NONE or not in_scope:
            return [], [""] * len(refs)

        matchers = []
        for name, group in in_scope.items():
            grounder = self._grounder(name, tuple(self._groups.get(name, group).known))
            matcher = Matcher(self._store, grounder, group.names, case_id, group.known)
            groundings = [matcher.ground(ref.mentions) if ref.mentions else None for ref in refs]
            ceilings = [grounding.ceiling for grounding in groundings if grounding] or [1]
            names = [grounding.name if grounding else "" for grounding in groundings]
            matchers.append((sum(ceilings) / len(ceilings), matcher, names))
        best, _, names = max(matchers, key=lambda scored: scored[0])
        fitting = [matcher for fit, matcher, _ in matchers if fit >= best - OTHER_PROCEDURE]
        return [match for matcher in fitting for match in matcher.matches(plan)], names

    def _read_groups(self, case_id: str | None) -> dict[str, _Group]:
        by_name: dict[str, list[Known]] = defaultdict(list)
        for name, track, entry in self._store.vocabulary(case_id):
            by_name[name].append((track, entry))
        groups: dict[str, _Group] = {}
        for name, known in by_name.items():
            procedure = find_procedure(name, shipped_packs())
            group = groups.setdefault(procedure.name, _Group(procedure, set(), {}))
            group.names.add(name)
            group.known |= dict.fromkeys(known)
        return groups

    def _named(self, words: str) -> dict[str, _Group]:
        """The procedures in the library that `words` name; all of them if the words name no known procedure."""
        if not words:
            return self._groups
        in_library = [group.procedure for group in self._groups.values()]
        procedures = list({procedure.name: procedure for procedure in (*in_library, *shipped_packs())}.values())
        wordings = Wordings([(one.name, *one.also_named, *one.synonyms) for one in procedures])
        fits = wordings.explained(wordings.mend(words)).sum(1)
        if fits.max() < 0.6:
            return self._groups
        named = {one.name for one, fit in zip(procedures, fits, strict=True) if fit >= 0.9 * fits.max()}
        return {name: group for name, group in self._groups.items() if name in named}

    def _why_nothing(self, plan: Plan, case_id: str | None, names: Sequence[str], has_passages: bool) -> str:
        if not has_passages:
            if not case_id:
                return "Nothing found: no case in the library has been analysed or has labels."
            reason = self._cases.cases[case_id].analysis_note
            return f"Nothing found. {reason or 'This case is not analysed and has no labels.'}"
        if any(ref.is_last_answer and not ref.pinned for ref in plan.refs()):
            return "Nothing found: there is no earlier answer to move from."
        if plan.edit == Edit.NONE or not any(names):
            return "Nothing found: the question matches nothing that is labelled, said or written."
        return f"Nothing found in {'this case' if case_id else 'the library'}."


class Conversation:
    """A run of questions about one case, or the whole library, in which each may build on the last."""

    def __init__(self, engine: SearchEngine, case_id: str | None) -> None:
        self.case_id = case_id
        self._engine = engine
        self._context = Context()

    def ask(self, turn: str, report: Report = ignore_progress, cancel: threading.Event | None = None) -> Answer:
        answer, self._context = self._engine.ask(turn, self.case_id, self._context, report, cancel)
        return answer
