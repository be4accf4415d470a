"""The words that exports do not take for names."""

from __future__ import annotations

from collections.abc import Iterable

from scrubline.domain.identity import Vocabulary, words_of
from scrubline.domain.procedure import Procedure
from scrubline_resources import ROOT


def ordinary_words(packs: Iterable[Procedure]) -> Vocabulary:
    clinical = _listed("lexicon.txt") + [term for pack in packs for term in terms_of(pack)]
    everyday = _listed("stop-words.txt") + _listed("everyday-words.txt")
    return Vocabulary(frozenset(words_of(" ".join(clinical))), frozenset(words_of(" ".join(everyday))))


def terms_of(pack: Procedure) -> list[str]:
    tables = pack.phases, pack.steps, pack.entities, pack.actions
    listed = (term for table in tables for name, synonyms in table.items() for term in (name, *synonyms))
    return [pack.name, *pack.also_named, *pack.synonyms, *pack.captions.values(), *listed]


def _listed(name: str) -> list[str]:
    return [line for line in (ROOT / name).read_text("utf-8").splitlines() if not line.startswith("#")]
