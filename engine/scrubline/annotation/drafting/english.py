"""Inflection, and the patterns that drafts are worded with. The words themselves are in the resources."""

from __future__ import annotations

import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache

from scrubline.formats.procedure_pack import read_table
from scrubline_resources import ROOT

Words = dict[str, str]
"""What each slot of a pattern is filled with."""

_SLOT = re.compile(r"\{([\w.]+)\}")


class English:
    def __init__(self) -> None:
        patterns, words = (
            tomllib.loads((ROOT / "drafts" / name).read_text("utf-8")) for name in ("patterns.toml", "words.toml")
        )
        self.mentions: dict[str, dict[str, list[str]]] = patterns["mentions"]
        self.questions: dict[str, list[str]] = patterns["questions"]
        self.description: dict[str, str] = patterns["description"]
        self.lists = {name: frozenset(text.split()) for name, text in words.items() if isinstance(text, str)}
        self.ordinals: list[list[str]] = [text.split() for text in words["ordinals"]]
        self.states = frozenset(words["states"])
        self.verbs = self.lists["alone"] | self.lists["transitive"]
        self._irregular: dict[str, list[str]] = {verb: text.split() for verb, text in words["irregular"].items()}
        self._nouns: dict[str, str] = words["nouns"]
        self.pasts = {past for verb, forms in self._irregular.items() for past in forms if past != verb}
        self._bases = {form: verb for verb in sorted(self.verbs) for form in self._inflect(verb).values()}
        self.groups: dict[str, list[str]] = {}
        """The lexicon's other words for a phrase that has one meaning there."""
        rows = read_table(ROOT / "lexicon.txt")
        for row in rows:
            for phrase in row:
                self.groups[phrase] = [] if phrase in self.groups else [one for one in row if one != phrase]

    def base(self, word: str) -> str | None:
        """The listed verb that a word is a form of."""
        return word if word in self.verbs else self._bases.get(word)

    def is_verb(self, phrase: str) -> bool:
        """Whether it is a listed verb as the dictionary has it, with at most a particle."""
        first, *rest = phrase.split()
        return first in self.verbs and self.lists["particles"].issuperset(rest)

    def stands_alone(self, action: str) -> bool:
        return action not in self.states and self.base(action.split()[0]) not in self.lists["transitive"]

    def conjugate(self, action: str) -> Words:
        """As many forms as are certain, for an action written as a verb, a gerund, a noun or a state."""
        first, space, rest = action.partition(" ")
        if action in self.states or (first.endswith("ing") and not self.base(first)):
            return {"ing": action}
        if not self.base(first) and self.ends(action, "noun_endings"):
            return {"noun": action}
        forms = self._inflect(self.base(first) or first)
        return {name: form + space + rest for name, form in forms.items() if name != "noun" or not rest}

    def ends(self, phrase: str, endings: str) -> bool:
        return phrase.endswith(tuple(self.lists[endings]))

    def is_plural(self, name: str) -> bool:
        last = name.split()[-1]
        regular = len(last) > len("mps") and last.endswith("s") and not self.ends(last, "singular_endings")
        return regular or last in self.lists["plural"]

    def shape(self, label: str) -> str:
        """Which of the `mentions` suits a label."""
        words = label.split()
        if words[0].endswith("ing") and (words[-1].endswith("ing") or self.lists["determiners"] & {*words[1:2]}):
            return "gerund"
        if self.base(words[0]) and words[0].endswith("ing") and words[1:]:
            return "sentence"
        if self.lists["phrase_words"] & {*words} or len(words) > 5 or not re.fullmatch(r"[\w '/&-]+", label):
            return "sentence"
        return "noun" if self.ends(label, "noun_endings") else "phrase"

    def _inflect(self, verb: str) -> Words:
        stem = verb + verb[-1] if verb in self.lists["doubling"] else verb
        softened = re.sub(r"(?<=[^aeiou])y$", "ie", verb)
        past = (softened if softened != verb else stem).removesuffix("e") + "ed"
        verbed, done = self._irregular.get(verb, (past, past))
        return {
            "verb": verb,
            "verbs": softened + ("es" if re.search(r"(s|x|z|ch|sh|o)$", verb) else "s"),
            "ing": re.sub(r"(?<=[^e])e$", "", re.sub(r"ie$", "y", stem)) + "ing",
            "verbed": verbed,
            "done": done,
        } | ({"noun": self._nouns[verb]} if verb in self._nouns else {})


def fill(patterns: Sequence[str], words: Mapping[str, str], rng: random.Random | None = None) -> str | None:
    """One of the patterns whose slots can all be filled: any, or without `rng` the first."""
    usable = [pattern for pattern in patterns if all(slot in words for slot in _SLOT.findall(pattern))]
    if not usable:
        return None
    return _SLOT.sub(lambda slot: words[slot[1]], rng.choice(usable) if rng else usable[0])


@cache
def english() -> English:
    return English()
