"""The labels that a library holds, by procedure, each procedure with its grounder."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.search.grounding import Grounder, Known
from scrubline.search.scoring import Embed
from scrubline.search.wording import Wordings
from scrubline.store.cases import CaseStore
from scrubline.store.lookup import DerivedStore

NAMES_A_PROCEDURE = 0.6

Packs = Callable[[], Sequence[Procedure]]
"""The packs as they are now. The case store's revision rises when they change."""


@dataclass(frozen=True)
class Group:
    """The cases of one procedure, under whichever of its names they are filed."""

    procedure: Procedure
    names: set[str]
    known: dict[Known, bool]
    """Each label, and whether it is only a model's guess."""
    guesses: set[Known]
    """Those that are a model's guess anywhere."""


class Catalogue:
    def __init__(self, cases: CaseStore, store: DerivedStore, packs: Packs, embed_labels: Embed, embed: Embed) -> None:
        self._cases, self._store, self._packs = cases, store, packs
        self._new_grounder = partial(Grounder, embed_labels=embed_labels, embed=embed)
        self._grounders: dict[str, tuple[Group, Grounder]] = {}
        self._whole = lru_cache(1)(lambda revision: self._read(None))

    def groups(self, case_ids: Collection[str] | None, procedure_words: str) -> list[Group]:
        """Those in scope that the words name; all of them if the words name no known procedure."""
        groups = self._whole(self._cases.revision) if case_ids is None else self._read(case_ids)
        if not procedure_words or (case_ids is not None and len(case_ids) == 1):
            return list(groups.values())
        procedures = {pack.name: pack for pack in self._packs()} | {n: one.procedure for n, one in groups.items()}
        wordings = Wordings([(one.name, *one.also_named, *one.synonyms) for one in procedures.values()])
        fits = dict(zip(procedures, wordings.explained(wordings.mend(procedure_words)).sum(1), strict=True))
        best = max(fits.values())
        return [group for name, group in groups.items() if best < NAMES_A_PROCEDURE or fits[name] >= 0.9 * best]

    def grounder(self, group: Group) -> Grounder:
        """It knows the labels of all the procedure's cases, in scope or not."""
        name = group.procedure.name
        whole = self._whole(self._cases.revision).get(name, group)
        made_for, grounder = self._grounders.get(name, (None, None))
        if not grounder or made_for != whole:
            grounder = self._new_grounder(whole.procedure, {known: known in whole.guesses for known in whole.known})
        self._grounders[name] = whole, grounder
        return grounder

    def _read(self, case_ids: Collection[str] | None) -> dict[str, Group]:
        groups: dict[str, Group] = {}
        procedure_of = cache(partial(find_procedure, packs=self._packs()))
        for name, track, entry, guessed in self._store.vocabulary(case_ids):
            procedure = procedure_of(name)
            group = groups.get(procedure.name) or groups.setdefault(procedure.name, Group(procedure, set(), {}, set()))
            group.names.add(name)
            group.known[track, entry] = guessed and group.known.get((track, entry), True)
            if guessed:
                group.guesses.add((track, entry))
        return groups
