"""`scrubline eval search`: recall and rank on queries with known answers, for the product and its ablations."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from scrubline.domain.annotation import Moment
from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.passages import PassageKind
from scrubline.domain.spans import Entry
from scrubline.domain.twin import Twin
from scrubline.formats.queries import AnsweredQuery
from scrubline.jobs.progress import Meter, Report
from scrubline.search.engine import Context, Scope, SearchEngine, Watch
from scrubline.search.ranking import MOST_HITS
from scrubline.search.refinement import MOST_ROUNDS, MOST_SHOWN, TOP
from scrubline.store.text_index import Vectors

RANKS = (1, 5, 10, 50, 100)
LEAST_LENGTH_US = 20 * SECOND
LEAST_OVERLAP = 0.3
PRODUCT, PAPER, EMBEDDING = "Scrubline", "the paper's method", "embedding only"


@dataclass(frozen=True)
class Clip:
    place: Moment
    text: str
    twin: Twin | None = None


def rank_of(results: Sequence[Moment], answers: Sequence[Moment]) -> float:
    """From 1; infinite for a miss. A query with no answer is right only when it has no results."""
    if not answers:
        return math.inf if results else 1
    return next((n for n, result in enumerate(results, 1) if any(_hits(result, one) for one in answers)), math.inf)


def _hits(result: Moment, answer: Moment) -> bool:
    def widened(place: Moment) -> tuple[int, int]:
        pad = max(0, LEAST_LENGTH_US - (place.end_us - place.start_us)) // 2
        return place.start_us - pad, place.end_us + pad

    a, b = widened(result), widened(answer)
    return result.case_id == answer.case_id and overlap(a, b) >= LEAST_OVERLAP * (max(a[1], b[1]) - min(a[0], b[0]))


def converse(
    engine: SearchEngine, turns: Sequence[str], scope: Scope, watch: Watch, rounds: int = MOST_ROUNDS
) -> list[Moment]:
    """The whole search's results for the last turn."""
    context = Context()
    for turn in turns:
        context = engine.imagine(turn, scope, context, watch)
        answer, context = engine.answer(context, scope, watch, rounds)
    return [hit.moment for hit in answer.hits]


class SearchEvaluation:
    def __init__(self, engine: SearchEngine, case_id: Callable[[str], str]) -> None:
        self._engine, self._case_id = engine, case_id
        self._clips = cache(self._read_clips)
        self.methods: dict[str, Callable[[Sequence[str], Scope], list[Moment]]] = {
            PRODUCT: self._product,
            "no refinement": partial(self._product, rounds=0),
            "last turn only": lambda turns, scope: self._product(turns[-1:], scope),
            PAPER: self._paper,
            "that, with object-only twins": partial(self._paper, actions=False),
            EMBEDDING: lambda turns, scope: [clip.place for clip in self.nearest(" ".join(turns), scope)],
        }

    def ranks(self, queries: Sequence[AnsweredQuery], methods: Sequence[str], report: Report) -> dict[str, list[float]]:
        ranks: dict[str, list[float]] = {method: [] for method in methods}
        meter = Meter(report, "Searching", len(queries))
        for done, query in enumerate(queries, 1):
            scope = (self._case_id(query.case),) if query.case else None
            answers = [Moment(self._case_id(one.case), one.start, one.end) for one in query.answers]
            for method in methods:
                ranks[method].append(rank_of(self.methods[method](query.turns, scope), answers))
            meter.reach(done)
        return ranks

    def _product(self, turns: Sequence[str], scope: Scope, rounds: int = MOST_ROUNDS) -> list[Moment]:
        return converse(self._engine, turns, scope, Watch(), rounds)

    def _paper(self, turns: Sequence[str], scope: Scope, actions: bool = True) -> list[Moment]:
        """Imagine a twin, match it to whole twins (equation 1), and refine; no grounding, and no computed order."""
        context = Context()
        for turn in turns:
            context = self._engine.imagine(turn, scope, context, Watch())
        assert context.plan
        mention = next((ref.mentions[-1] for ref in context.plan.refs() if ref.mentions), None)
        if not mention:
            return []

        def nearest(imagined: Entry) -> list[Clip]:
            return self.nearest((imagined if actions else imagined._replace(action="")).text, scope, actions)

        clips = nearest(Entry.parse(mention.imagined))
        for _ in range(MOST_ROUNDS):
            found = list(
                dict.fromkeys(entry for clip in clips[:TOP] if clip.twin for entry in _main_entries(clip.twin))
            )
            procedure = self._engine.procedure_of(scope)
            revised = found and self._engine.language.revise(procedure, mention.words, found[:MOST_SHOWN])
            if not revised:
                break
            top, clips = clips[0], nearest(revised)
            if clips[0] is top:
                break
        return [clip.place for clip in clips]

    def nearest(self, text: str, scope: Scope, actions: bool = True) -> list[Clip]:
        """Clips by the similarity of their whole text."""
        own = [self._clips(case_id, actions) for case_id in scope or self._engine.cases.cases]
        clips = [clip for found, _ in own for clip in found]
        similarities = np.vstack([vectors for _, vectors in own]) @ self._engine.language.embed([text])[0]
        return [clips[row] for row in np.argsort(-similarities)[:MOST_HITS]]

    def _read_clips(self, case_id: str, actions: bool) -> tuple[list[Clip], Vectors]:
        store = self._engine.store
        clips = [
            Clip(Moment(case_id, twin.start_us, twin.end_us), twin.text() if actions else _objects(twin), twin)
            for twin in store.twins(case_id)
            if twin.text()
        ]
        passages = [passage for passage in store.passages_of([case_id]) if passage.kind != PassageKind.TWIN]
        clips += [Clip(Moment(case_id, passage.start_us, passage.end_us), passage.text) for passage in passages]
        return clips, self._engine.language.embed([clip.text for clip in clips])


def _main_entries(twin: Twin) -> list[Entry]:
    label = twin.step or twin.phase
    return [*([Entry(label)] if label else []), *(entry for entry, _ in twin.time_by_entry().most_common(2))]


def _objects(twin: Twin) -> str:
    things = (name for entry in twin.time_by_entry() for name in (entry.subject, entry.object))
    return "; ".join(filter(None, dict.fromkeys([twin.phase, twin.step, *things])))


def format_table(kinds: Sequence[str], ranks: Mapping[str, Sequence[float]]) -> str:
    """The product by kind, then each method overall. In mean and median, a miss is one past the last hit."""
    rows: dict[str, list[float]] = defaultdict(list)
    for kind, rank in sorted(zip(kinds, ranks[PRODUCT], strict=True)):
        rows[f"  {kind}"].append(rank)
    lines = [f"{'':30}{'n':>5}{''.join(f'R@{k}'.rjust(7) for k in RANKS)}{'median':>8}{'mean':>7}"]
    for name, own in {PRODUCT: ranks[PRODUCT], **rows, **ranks}.items():
        recalls = "".join(f"{100 * sum(rank <= k for rank in own) / len(own):7.1f}" for k in RANKS)
        capped = [min(rank, MOST_HITS + 1) for rank in own]
        lines.append(f"{name:30}{len(own):5}{recalls}{statistics.median(capped):8.0f}{statistics.mean(capped):7.1f}")
    return "\n".join(lines)
