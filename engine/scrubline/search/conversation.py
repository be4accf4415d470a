"""A run of questions about some cases, in which each may build on the last."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from pydantic import TypeAdapter, ValidationError

from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import clock
from scrubline.domain.plan import MOST_WORDS, Edit, Mention, Plan, Ref, check_question, plain_words
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.search.answers import Answer, Hit
from scrubline.search.engine import Context, Scope, SearchEngine, Watch
from scrubline.search.parts import Part, PartKind, changed, quoted
from scrubline.store.conversations import ConversationStore

First = Callable[[Answer], None] | None


@dataclass(frozen=True)
class Exchange:
    question: str
    answer: Answer
    context: Context
    frame_of: str = ""
    """For a search by frame, the id of the frame's case."""
    turns: tuple[str, ...] = ()
    """What was typed since the last change of topic. Empty if that alone would not lead to this answer."""


_EXCHANGE = TypeAdapter(Exchange)


class Conversation:
    """With a `store`, it carries on from the last conversation about the same cases, and is kept in turn.

    Each way of asking blocks until the final answer. `first` gets the answer before refinement and reranking, and
    setting `cancel` raises `Cancelled`.
    """

    def __init__(self, engine: SearchEngine, scope: Scope, store: ConversationStore | None = None) -> None:
        self.scope, self._engine, self._store = scope, engine, store
        self.exchanges: list[Exchange] = []
        for record in store.read(scope) if store else []:
            with suppress(ValidationError):
                self.exchanges.append(_EXCHANGE.validate_json(record))

    def ask(
        self, turn: str, report: Report = ignore_progress, cancel: threading.Event | None = None, first: First = None
    ) -> Answer:
        watch = Watch(report, cancel, first)
        before = self._last()
        context = self._engine.imagine(turn, self.scope, self._context(), watch)
        turns: tuple[str, ...] = (turn,)
        if before and _builds_on(context, before.context, turn):
            turns = (*before.turns, turn) if before.turns and not before.context.rejected else ()
        return self._answer(turn, context, watch, turns)

    def change(self, part: Part, words: str = "", cancel: threading.Event | None = None, first: First = None) -> Answer:
        """Ask the last question again with one of its answer's parts reworded, or with no words, removed."""
        check_question(words)
        if not self.exchanges or part not in self.exchanges[-1].answer.parts:
            raise LibraryError("only the last answer can be changed")
        context = self.exchanges[-1].context
        assert context.plan
        plan = changed(replace(context.plan, edit=Edit.NEW), part, words)
        topic = words if words and part.kind == PartKind.TARGET else context.topic
        context = replace(context, plan=plan, topic=topic, turns=())
        return self._answer(change_question(part, words), context, Watch(cancel=cancel, first=first))

    def more_like(self, hit: Hit, cancel: threading.Event | None = None, first: First = None) -> Answer:
        words = " ".join(plain_words(hit.title).split()[:MOST_WORDS])
        context = Context(Plan(target=Ref((Mention(words),))), hit.title, rejected=(hit,))
        return self._answer(more_like_question(hit), context, Watch(cancel=cancel, first=first))

    def reject(self, hit: Hit, cancel: threading.Event | None = None, first: First = None) -> Answer:
        """The last answer without this hit, which stays out until the topic changes."""
        if self.exchanges and (last := self.exchanges[-1]).frame_of:
            rest = tuple(one for one in last.answer.hits if (one.case_id, one.start_us) != (hit.case_id, hit.start_us))
            answer = replace(last.answer, hits=rest, note=last.answer.note if rest else "No other result is left.")
            return self._keep(replace(last, question=reject_question(hit), answer=answer))
        if not (before := self._last()):
            raise LibraryError("there is no answer to take it out of")
        context = replace(before.context, rejected=(*before.context.rejected, hit))
        return self._answer(reject_question(hit), context, Watch(cancel=cancel, first=first), before.turns)

    def add_frame_search(self, case: Case, time_us: int, answer: Answer) -> Answer:
        """Put what `Library.similar_frames` found into the conversation. It ends the topic."""
        return self._keep(Exchange(frame_question(case, time_us), answer, Context(), case.id))

    def clear(self) -> None:
        self.exchanges = []
        if self._store:
            self._store.clear(self.scope)

    def _last(self) -> Exchange | None:
        """The one that a follow-up builds on. An off-topic remark does not end the conversation."""
        since = takewhile(lambda one: not one.frame_of, reversed(self.exchanges))
        return next((one for one in since if one.context.plan and one.context.plan.edit != Edit.NONE), None)

    def _context(self) -> Context:
        return last.context if (last := self._last()) else Context()

    def _answer(self, question: str, context: Context, watch: Watch, turns: tuple[str, ...] = ()) -> Answer:
        return self._keep(Exchange(question, *self._engine.answer(context, self.scope, watch), turns=turns))

    def _keep(self, exchange: Exchange) -> Answer:
        self.exchanges.append(exchange)
        if self._store:
            self._store.append(self.scope, _EXCHANGE.dump_json(exchange).decode())
        return exchange.answer


def _builds_on(context: Context, before: Context, turn: str) -> bool:
    """A follow-up's plan points at the last answer, or holds the very mentions of the plan before."""
    assert context.plan
    assert before.plan
    earlier, refs = {id(mention) for ref in before.plan.refs() for mention in ref.mentions}, context.plan.refs()
    inherits = any(id(mention) in earlier for ref in refs for mention in ref.mentions)
    # The same question asked twice may be planned as the same object, and is still new.
    repeated = turn == before.topic and context.plan == before.plan
    return context.topic != turn or any(ref.is_last_answer for ref in refs) or (inherits and not repeated)


def change_question(part: Part, words: str) -> str:
    return f"{quoted(words)} instead of {quoted(part.words)}" if words else f"Without {quoted(part.text)}"


def more_like_question(hit: Hit) -> str:
    return f"More like {_place(hit.case_name, hit.start_us)}"


def reject_question(hit: Hit) -> str:
    return f"Not {_place(hit.case_name, hit.start_us)}"


def frame_question(case: Case, time_us: int) -> str:
    return f"Looks like {_place(case.name, time_us)}"


def _place(case_name: str, time_us: int) -> str:
    return f"{case_name} at {clock(time_us)}"
