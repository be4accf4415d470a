"""The search pipeline over one library: imagine, match and relate, refine, rerank."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scrubline.domain.case import Analysis
from scrubline.domain.episodes import Episode
from scrubline.domain.errors import Cancelled, FormatError, LibraryError, ModelError
from scrubline.domain.plan import Edit, Mention, Plan, Ref, check_question, plain_words
from scrubline.domain.procedure import find_procedure
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.models.packs import ModelPack, Role, open_pack
from scrubline.search.answers import Answer, Hit
from scrubline.search.catalogue import Packs
from scrubline.search.dialogue import apply_turn
from scrubline.search.indices import Indices
from scrubline.search.language import LIBRARY_WIDE, Language
from scrubline.search.matching import Match, Matcher
from scrubline.search.parts import Part, PartKind, plan_parts, quoted
from scrubline.search.ranking import rank
from scrubline.search.refinement import MOST_ROUNDS, refine
from scrubline.search.rereading import as_label, is_convincing, second_thought, with_remedy_as_target
from scrubline.search.similarity import Scored
from scrubline.store.cases import CaseStore
from scrubline.store.lookup import DerivedStore

OTHER_PROCEDURE = 0.08
"""Across the library, a procedure counts if the words fit it within this of the procedure that they fit best."""

Scope = tuple[str, ...] | None
"""The ids of the cases to search; None is the whole library."""


@dataclass(frozen=True)
class Context:
    """The question as it stands after some turns."""

    plan: Plan | None = None
    topic: str = ""
    """The turns since the last change of topic."""
    last_answer: Episode | None = None
    rejected: tuple[Hit, ...] = ()
    note: str = ""
    turns: tuple[str, ...] = ()
    """What the reranker reads: the latest turn, after those that it builds on. Empty if the plan has left them."""


@dataclass(frozen=True)
class Watch:
    """How a caller follows a search and stops it."""

    report: Report = ignore_progress
    cancel: threading.Event | None = None
    first: Callable[[Answer], None] | None = None
    """Gets the answer before refinement and reranking, if either is going to be tried."""


class SearchEngine:
    """Searches take turns. Models load on first use."""

    def __init__(
        self,
        cases: CaseStore,
        store: DerivedStore,
        packs: Packs,
        cache: Path,
        text: ModelPack | None = None,
        reranker: ModelPack | None = None,
    ) -> None:
        self.cases, self.store, self.language = cases, store, Language()
        self._packs, self._cache, self._turn, self._closed = packs, cache, threading.Lock(), False
        self._switch(text or open_pack(Role.TEXT), reranker)

    def use(self, text: ModelPack, reranker: ModelPack | None) -> None:
        """Switch models between searches. `warm_up` builds the indices that they lack."""
        with self._turn:
            if (text, reranker) != self.indices.models:
                self.indices.save()
                self._switch(text, reranker)

    def warm_up(self, cancel: threading.Event | None) -> None:
        """Load the models and index what is new."""
        with self._watched(Watch(cancel=cancel)):
            self.language.embed([LIBRARY_WIDE])
            self.language.plan(LIBRARY_WIDE, LIBRARY_WIDE)
        self._between_questions(Indices.warm_up, cancel)

    def index(self, report: Report) -> None:
        self._between_questions(lambda indices: indices.build(report), None)

    def close(self) -> None:
        self._closed = True
        self.language.close()
        with self._turn:
            self.language.close()
            self.indices.save()

    def imagine(self, turn: str, scope: Scope, context: Context, watch: Watch) -> Context:
        if not turn.strip():
            raise LibraryError("the question is empty")
        check_question(turn)
        with self._watched(watch):
            try:
                step, note = self._read(turn, scope, context), ""
            except (ModelError, FormatError) as error:
                step = Plan(target=Ref((Mention(plain_words(turn)),)))
                note = f"Searched by similarity alone, without order or follow-ups, because {error}."
            plan = apply_turn(context.plan, step, context.last_answer, self.indices.embed)
        turns = (turn,) if step.edit in (Edit.NEW, Edit.NONE) else (*context.turns, turn)
        if context.plan and step.edit in (Edit.NARROW, Edit.REPLACE):
            return Context(plan, f"{context.topic} {turn}", rejected=context.rejected, note=note, turns=turns)
        return Context(plan, turn, note=note, turns=turns)

    def answer(self, context: Context, scope: Scope, watch: Watch, rounds: int = MOST_ROUNDS) -> tuple[Answer, Context]:
        assert context.plan
        with self._watched(watch):
            plan, passages = context.plan, self._similar(context.topic, scope, watch.report)
            # Rereading and refining never change which procedures a plan is about.
            matchers = self._matchers(plan, scope)
            plan = self._reread(plan, matchers)
            answer, matches = self._answer(plan, context, scope, passages, matchers)
            if not answer.hits and (plainer := second_thought(plan, context.topic, [m.ground for m in matchers])):
                other, others = self._answer(plainer, context, scope, passages, matchers)
                if others and not other.hits[0].alternative:
                    plan, answer, matches = plainer, other, others
            rounds = 0 if context.note else rounds
            if watch.first and (rounds or self.indices.reranking):
                watch.first(answer)
            for _ in range(rounds):
                try:
                    revised = refine(plan, matches, self.procedure_of(scope), self.language)
                except ModelError as error:
                    answer = replace(answer, note=f"The answer was not refined, because {error}.")
                    break
                if revised == plan:
                    break
                better, rematched = self._answer(revised, context, scope, passages, matchers)
                if not rematched:
                    break
                stable = rematched[0].found.episode == matches[0].found.episode
                plan, answer, matches = revised, better, rematched
                if stable:
                    break
            if answer.hits and context.turns and plan.edit != Edit.NONE:
                answer, matches = self._rerank(plan, context, scope, answer, matches)
        return answer, replace(context, plan=plan, last_answer=matches[0].found.episode if matches else None)

    def procedure_of(self, scope: Scope) -> str:
        """What the planner is told that the question is about."""
        cases = self.cases.cases
        if any(case_id not in cases for case_id in scope or ()):
            raise LibraryError("the case is no longer in the library")
        names = {find_procedure(cases[case_id].procedure, self._packs()).name for case_id in scope or ()}
        return names.pop() if len(names) == 1 and all(names) else LIBRARY_WIDE

    @contextmanager
    def _watched(self, watch: Watch) -> Iterator[None]:
        with self._turn:
            if self._closed or (watch.cancel and watch.cancel.is_set()):
                raise Cancelled("cancelled")
            self.language.cancel = watch.cancel
            yield

    def _read(self, turn: str, scope: Scope, context: Context) -> Plan:
        procedure = self.procedure_of(scope)
        named = as_label(turn, (label.entry.label for label in self.store.vocabulary(scope)))
        if named and not context.plan:
            return named
        step = self.language.plan(procedure, turn)  # After another turn, a label may narrow that one or correct it.
        return named if named and step.edit in (Edit.NEW, Edit.NONE) else step

    def _switch(self, text: ModelPack, reranker: ModelPack | None) -> None:
        # In this order, because a reranker that is refused must change nothing.
        self.indices = Indices(self.cases, self.store, self._packs, self._cache, text, reranker, self.language.embed)
        self.language.text = text

    def _between_questions(self, work: Callable[[Indices], Iterator[None]], cancel: threading.Event | None) -> None:
        indices, steps = None, iter(list[None]())
        while True:
            with self._watched(Watch(cancel=cancel)):
                if indices is not self.indices:
                    indices, steps = self.indices, work(self.indices)
                if next(steps, True):
                    return
            time.sleep(0.001)  # A lock is not fair: without this, the thread that let it go takes it again.

    def _rerank(
        self, plan: Plan, context: Context, scope: Scope, answer: Answer, matches: list[Match]
    ) -> tuple[Answer, list[Match]]:
        if not (reranking := self.indices.reranking):
            return answer, matches
        turns = np.vstack([self.indices.embed([text]) for text in (*context.turns, " ".join(context.turns))])
        hits, matches = reranking.rerank(plan, turns, scope, answer.hits, matches, context.rejected)
        parts = plan_parts(plan, matches[0].names) if matches else answer.parts
        return replace(answer, parts=parts, hits=tuple(hits)), matches

    def _similar(self, topic: str, scope: Scope, report: Report) -> list[Scored]:
        vector, passages = self.indices.embed([topic])[0], self.indices.passages
        return passages.in_library(vector, report) if scope is None else passages.in_cases(vector, scope)

    def _answer(
        self, plan: Plan, context: Context, scope: Scope, passages: list[Scored], matchers: list[Matcher]
    ) -> tuple[Answer, list[Match]]:
        matches, names = self._match(plan, matchers)
        cases, packs = self.cases.cases, self._packs()
        hits, matches = rank(plan, context.topic, matches, passages, any(names), cases, packs, context.rejected)
        if matches or any(names):
            parts = plan_parts(plan, matches[0].names if matches else names)
        else:
            parts = (Part(PartKind.TARGET, quoted(context.topic), context.topic),)
        note = context.note if hits else f"{self._why_nothing(plan, scope, names, bool(passages))} {context.note}"
        if hits and all(hit.alternative for hit in hits):
            note = f"Nothing fits that exactly; these are the nearest. {note}"
        if any(cases[one].analysis == Analysis.FIRST_LOOK for one in scope or cases if one in cases):
            note = f"{note.strip()} Where only a first look has been taken, actions have not been found yet."
        return Answer(parts, tuple(hits), note.strip()), matches

    def _reread(self, plan: Plan, matchers: list[Matcher]) -> Plan:
        if matchers and not any(is_convincing(plan.target, matcher.ground) for matcher in matchers):
            plan = replace(plan, target=replace(plan.target, mentions=plan.target.mentions[:-1]))
        for matcher in matchers:
            plan = with_remedy_as_target(plan, matcher.procedure, matcher.ground)
        return plan

    def _matchers(self, plan: Plan, scope: Scope) -> list[Matcher]:
        catalogue = self.indices.catalogue
        groups = [] if plan.edit == Edit.NONE else catalogue.groups(scope, plan.procedure_words)
        return [
            Matcher(self.store, self.cases.cases, catalogue.grounder(one), one.names, scope, one.known)
            for one in groups
        ]

    def _match(self, plan: Plan, matchers: list[Matcher]) -> tuple[list[Match], list[str]]:
        """The matches, and the name of the best reading of each ref, whether or not it found anything."""
        refs = plan.refs()
        fits = []
        for matcher in matchers:
            groundings = [
                matcher.ground(ref.mentions) if ref.mentions and ref.time_us is None else None for ref in refs
            ]
            ceilings = [grounding.ceiling for grounding in groundings if grounding] or [1]
            names = [grounding.name if grounding else "" for grounding in groundings]
            fits.append((sum(ceilings) / len(ceilings), matcher, names))
        if not matchers:
            return [], [""] * len(refs)
        best, _, names = max(fits, key=lambda scored: scored[0])
        fitting = [matcher for fit, matcher, _ in fits if fit >= best - OTHER_PROCEDURE]
        return [match for matcher in fitting for match in matcher.matches(plan)], names

    def _why_nothing(self, plan: Plan, scope: Scope, names: Sequence[str], has_passages: bool) -> str:
        one = self.cases.cases.get(scope[0]) if scope and len(scope) == 1 else None
        if not has_passages:
            if one:
                return f"Nothing found. {one.analysis_note or 'This case is not analysed and has no labels.'}"
            return "Nothing found: none of the cases has been analysed or has labels."
        if plan.lacks_last_answer:
            return "Nothing found: there is no earlier answer to move from."
        if plan.edit == Edit.NONE or not any(names):
            return "Nothing found: the question matches nothing that is labelled, said or written."
        return f"Nothing found in {'this case' if one else 'these cases' if scope else 'the library'}."
