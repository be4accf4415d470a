"""The reranker in the search pipeline: stage I proposes moments, and stage II puts the best hits in order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from scrubline.domain.annotation import Moment
from scrubline.domain.case import Case
from scrubline.domain.errors import ModelError
from scrubline.domain.passages import Passage
from scrubline.domain.plan import CAUSAL, Plan
from scrubline.domain.spans import OriginKind
from scrubline.models.algebra import softmax
from scrubline.models.packs import ModelPack, Role, open_pack
from scrubline.models.reranker import load_reranker, shares_of
from scrubline.search.answers import Hit
from scrubline.search.matching import Match
from scrubline.search.ranking import MOST_HITS, is_alternative
from scrubline.search.scoring import Embed
from scrubline.search.storyboard import Shot, Storyboard, read_pictures
from scrubline.store.cases import CaseStore
from scrubline.store.database import text_key
from scrubline.store.lookup import DerivedStore
from scrubline.store.text_index import GroupIndex, Vectors

MOST_CASES = 4
"""A question reads no more, which bounds its cost in a library of any size."""
INDEXED = 32
"""Shots of each case. The index only chooses the cases, which are then read whole."""
MOST_PROPOSED = 5
INERTIA = 0.25
"""The pipeline's own order among equals counts too: this much certainty for the first, half for the second..."""
_KEPT = 64
_BATCH = 100


@dataclass
class _Read:
    board: Storyboard
    vectors: dict[Shot, Vectors] = field(default_factory=dict)


class Reranking:
    def __init__(
        self, pack: ModelPack, text: ModelPack, cases: CaseStore, store: DerivedStore, cache: Path, embed: Embed
    ) -> None:
        self._model = load_reranker(pack, text)
        self._frames = open_pack(Role.FRAMES) if self._model.config.frames_key else None
        if self._frames and self._frames.key != self._model.config.frames_key:
            raise ModelError("the reranker was trained on another frame encoder; train it again")
        self._cases, self._store, self._features, self._embed = cases, store, cache / "features", embed
        self.index = GroupIndex(cache / f"moments-{pack.key}.hnsw", self._model.config.width, INDEXED)
        self._kept = lru_cache(_KEPT)(lambda case, revision: self._read(case))
        self._keys: dict[str, int] = {}
        self._listed_at: int | None = None

    def unindexed(self) -> list[Case]:
        """A case's key comes from its passages and its video, so an edit that changes them gives it a new one."""
        revision, changed = self._cases.changed_since(self._listed_at)
        cases = self._cases.cases
        ids = [id_ for id_ in cases if changed is None or id_ in changed]
        self._keys = {id_: self._keys[id_] for id_ in self._keys.keys() & cases.keys() - set(ids)}
        self._keys |= {id_: _key(cases[id_], []) for id_ in ids if self._frames}
        for start in range(0, len(ids), _BATCH):
            passages = self._store.passages_of(ids[start : start + _BATCH])
            for case_id, own in groupby(passages, lambda passage: passage.case_id):
                self._keys[case_id] = _key(cases[case_id], list(own))
        self._listed_at = revision
        return [case for id_, case in cases.items() if id_ in self._keys and not self.index.has(self._keys[id_])]

    def add(self, case: Case) -> None:
        if (key := self._keys.get(case.id)) and not self.index.has(key):
            read = self._read(case)
            titled: dict[str, Shot] = {}
            for shot in read.board.shots:
                titled.setdefault(shot.title, shot)
            self.index.add(key, self._vectors(read, list(titled.values())[:INDEXED]))

    def rerank(
        self,
        plan: Plan,
        turns: Vectors,
        scope: Sequence[str] | None,
        hits: Sequence[Hit],
        matches: Sequence[Match],
        rejected: Sequence[Hit],
    ) -> tuple[list[Hit], list[Match]]:
        """`turns` has each turn's vector, and then that of them all joined. There is at least one hit."""
        if not matches and all(hit.alternative for hit in hits):
            proposed = self._proposed(turns, scope, (*hits, *rejected), hits[-1].score)
            hits = [*hits[: MOST_HITS - len(proposed)], *proposed]
        return reordered(plan, hits, matches, self._bonuses(turns, hits))

    def _proposed(self, turns: Vectors, scope: Sequence[str] | None, known: Sequence[Hit], score: float) -> list[Hit]:
        """Stage I's nearest moments, (5), that are not among `known`."""
        question = self._model.question(turns[-1])
        if scope is None or len(scope) > MOST_CASES:
            # A question does not wait for the rest, which are left to the engine's warm-up.
            for case in self.unindexed()[:MOST_CASES]:
                self.add(case)
            owners = {self._keys[id_]: id_ for id_ in scope or self._keys if id_ in self._keys}
            scope = [owners[key] for key in self.index.nearest_groups(question, MOST_HITS, owners)]
        found = [
            (float(cosine), shot, read.board.case)
            for read in self._read_some(scope).values()
            for shot, cosine in zip(read.board.shots, self._vectors(read, read.board.shots) @ question, strict=True)
        ]
        hits: list[Hit] = []
        for _, shot, case in sorted(found, key=lambda one: -one[0])[:MOST_HITS]:
            if len(hits) < MOST_PROPOSED and not any(shot.moment.is_same(hit.moment) for hit in (*known, *hits)):
                title = shot.title or ("the whole case" if shot.moment.range == (0, case.duration_us) else "a clip")
                hits.append(Hit(case.id, case.name, *shot.moment.range, title, OriginKind.MODEL, score, (), True))
        return hits

    def _bonuses(self, turns: Vectors, hits: Sequence[Hit]) -> list[float]:
        """What stage II, (18), adds to each hit's score."""
        reads = self._read_some([hit.case_id for hit in hits])
        rows, vectors = [], []
        for case_id, read in reads.items():
            rows += (own := [row for row, hit in enumerate(hits) if hit.case_id == case_id])
            vectors.append(self._vectors(read, [read.board.shot_at(hits[row].moment) for row in own]))
        certainties = INERTIA / np.arange(1, len(hits) + 1)
        if rows:
            model, moments = self._model, np.vstack(vectors)[None]
            fused = model.fuse(turns[None, :-1], np.array([shares_of(len(turns) - 1)], np.float32))
            logits = model.score(fused, moments, moments @ model.question(turns[-1]))
            certainties[rows] += softmax(logits[0])
        return [self._model.config.weight * float(one) for one in certainties]

    def _read_some(self, case_ids: Sequence[str]) -> dict[str, _Read]:
        cases, revision = self._cases.cases, self._cases.revision
        present = (cases[case_id] for case_id in dict.fromkeys(case_ids) if case_id in cases)
        return {case.id: self._kept(case, revision) for case in islice(present, MOST_CASES)}

    def _read(self, case: Case) -> _Read:
        pictures = read_pictures(case, self._frames, self._features)
        return _Read(Storyboard(case, self._store.twins(case.id), self._store.passages_of([case.id]), pictures))

    def _vectors(self, read: _Read, shots: Sequence[Shot]) -> Vectors:
        if new := [shot for shot in shots if shot not in read.vectors]:
            frames = read.board.frames(new, self._embed(read.board.texts))
            read.vectors.update(zip(new, self._model.moments(frames), strict=True))
        return np.array([read.vectors[shot] for shot in shots])


def reordered(
    plan: Plan, hits: Sequence[Hit], matches: Sequence[Match], bonuses: Sequence[float]
) -> tuple[list[Hit], list[Match]]:
    """The hits and their matches, as `rank` returns them, in the order of their scores with the bonuses.

    Where the plan counts, compares or orders, only readings change places: each keeps its hits as they were computed.
    """
    behind = {Moment(one.found.episode.case_id, *one.found.episode.range): one for one in matches}
    pairs = [(hit, behind.get(hit.moment)) for hit in hits]
    scores = [hit.score + bonus for hit, bonus in zip(hits, bonuses, strict=True)]
    order = sorted(range(len(hits)), key=lambda row: -scores[row])
    scores.sort(reverse=True)
    if any(ref.selector for ref in plan.refs()) or any(link.relation not in CAUSAL for link in plan.links):
        readings = [match.names if match else None for _, match in pairs]
        waiting = defaultdict[object, list[int]](list)
        for row in reversed(range(len(hits))):
            waiting[readings[row]].append(row)
        order = [waiting[readings[row]].pop() for row in order]
    hit, match = pairs[order[0]]
    if not hits[0].alternative and (is_alternative(match, match) if match else hit.alternative):
        order.sort(key=lambda row: row != 0)

    lead, before = pairs[order[0]][1], pairs[0][1]
    result = []
    for row, score in zip(order, scores, strict=True):
        hit, match = pairs[row]
        if match and lead and before and lead.names != before.names:
            hit = replace(hit, alternative=is_alternative(match, lead))
        result.append(replace(hit, score=score))
    return result, [match for row in order if (match := pairs[row][1]) and lead]


def _key(case: Case, passages: Sequence[Passage]) -> int:
    seen = case.id, case.analysis, [part.content_id for part in case.parts]
    return text_key(repr((seen, [(one.start_us, one.end_us, one.text) for one in passages])))
