"""Questions about what is said, made only of everyday and clinical words, so that no name can get into one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from scrubline.annotation.drafting.english import english
from scrubline.annotation.drafting.facts import Facts, Question, Thing, Turn, join
from scrubline.annotation.drafting.questions import ask
from scrubline.annotation.drafting.wording import stems
from scrubline.domain.episodes import Episode
from scrubline.domain.identity import REMOVED, Vocabulary
from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.passages import SPEECH_WINDOW_US
from scrubline.domain.spans import Entry, Span, Track

MOST_PASSAGES = 3
LONGEST_PASSAGE_US = 90 * SECOND
NEARBY_WORDS = 6
LONGEST_OBJECT = 3

_MARKS = frozenset(".,;:!?")
_TOKEN = re.compile(r"\[[^\]]*\]|[^\W_]+(?:['\u2019][^\W_]+)*|[.,;:!?]")


class Ordinary:
    """Tells the words that are known not to be names."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        language = english()
        self._words = vocabulary.clinical | vocabulary.everyday | language.verbs
        self._words = self._words.union(
            *(language.lists[name] for name in ("function_words", "negations", "vague", "objects", "common"))
        )

    def __contains__(self, word: str) -> bool:
        if word in self._words:
            return True
        word = re.split("['\u2019]", word.lower().replace("n't", ""))[0]
        roots = {word, *(re.sub(r"(ing|ed|es|s|ly)$", ending, word) for ending in ("", "e"))}
        short_number = word.isdigit() and len(word) < 4
        return short_number or bool(english().base(word)) or not self._words.isdisjoint(roots)

    def quote(self, text: str) -> str:
        """With an ellipsis for each word that could be a name."""
        last = "."

        def kept(token: re.Match[str]) -> str:
            nonlocal last
            word, before, last = token[0], last, token[0].lower()
            if not word[0].isalnum():
                return word if len(word) == 1 or word == REMOVED else ""
            capital = word.istitle() and before not in ".!?" and word.split("'")[0] != "I"
            return "…" if capital or before in english().lists["titles"] or word not in self else word

        return re.sub(r"…(\s*…)+", "…", " ".join(_TOKEN.sub(kept, text).split()))


class _Word(NamedTuple):
    text: str
    line: Span


class Speech:
    def __init__(self, facts: Facts, ordinary: Ordinary) -> None:
        self._facts = facts
        self._words = [
            _Word(text, line)
            for line in facts.spans[Track.TRANSCRIPT]
            for text in re.findall(rf"…|{_TOKEN.pattern}", ordinary.quote(line.entry.label).lower())
        ]
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, word in enumerate(self._words):
            self._places[_root(word.text)].append(at)

    def questions(self) -> Iterator[Question]:
        """Every place where a phrase's words are said together answers it, in any form or order, or by another name."""
        named = {at: name for at in range(len(self._words)) if (name := self._name(at))}
        wider = {}
        for name in dict.fromkeys(named.values()):
            lines = self._lines(topic := Entry(object=name))
            wider[name] = answers = self._passages(lines)
            if _are_few(answers) and len(lines) > 1:
                yield ask("direct", "said-topic", answers, *lines, x=Thing(Track.TRANSCRIPT, topic))
        for verb, name in dict.fromkeys((verb, name) for at, name in named.items() if (verb := self._verb(at))):
            x = Thing(Track.TRANSCRIPT, Entry(action=verb, object=name))
            if _are_few(answers := self._passages(lines := self._lines(x.pattern))):
                yield ask("direct", "said-doing", answers, *lines, x=x)
                if len(answers) == 1 < len(wider[name]):
                    coarse = Turn("said-topic", {"x": Thing(x.track, Entry(object=name))})
                    yield Question("multi-turn", (coarse, Turn("then-said", {"z": x})), answers, lines)

    def _name(self, at: int) -> str:
        """The thing that is named from `at` on, as in "your left knee"."""
        language = english()
        lists = language.lists
        if self._words[at].text not in lists["determiners"]:
            return ""
        after = [*(word.text for word in self._words[at + 1 : at + 2 + LONGEST_OBJECT]), "."]
        name = list(takewhile(lambda word: word not in _MARKS and word not in lists["function_words"], after))
        name = list(takewhile(lambda word: "'" not in word, name))
        if not 0 < len(name) <= LONGEST_OBJECT or not all(map(str.isalpha, name)) or after[len(name)] == "of":
            return ""
        head, phrase = name[-1], " ".join(name)
        verbal = head.endswith(("ly", "ing", "ed")) or any(map(language.base, name[1:] or name))
        if head in lists["vague"] or (verbal and phrase not in lists["objects"]):
            return ""
        listed = any(one in language.groups or one in lists["objects"] for one in (head, head.removesuffix("s")))
        # Without punctuation, only a phrase that is said again is sure to end where it seems to.
        whole = len(name) == 1 or self._times_said(name) > 1
        return phrase if phrase in language.groups or (listed and whole) else ""

    def _verb(self, at: int) -> str:
        """What is to be done to the thing that is named from `at` on."""
        language = english()
        lists, before = language.lists, [".", ".", ".", *(word.text for word in self._words[max(0, at - 5) : at])]
        particle = [before.pop()] if before[-1] in lists["particles"] - {"in", "on"} else []
        verb, led = before[-1], before[-2] in lists["before_verbs"] or before[-2] in _MARKS
        # "Put the hand" is only half of what is to be done.
        told = led and verb in language.verbs and verb not in lists["incomplete"]
        return " ".join([verb, *particle]) if told and lists["negations"].isdisjoint(before) else ""

    def _times_said(self, words: Sequence[str]) -> int:
        places = self._places[_root(words[0])]
        return sum([word.text for word in self._words[at : at + len(words)]] == words for at in places)

    def _lines(self, entry: Entry) -> list[Episode]:
        groups, verb = english().groups, entry.action.partition(" ")[0]
        verbs = [{_root(word) for word in (verb, *groups.get(verb, ()))}] if verb else []
        lines: dict[Span, None] = {}
        for name in (entry.object, *groups.get(entry.object, groups.get(entry.object.removesuffix("s"), ()))):
            *others, head = map(_root, name.split())
            wanted = [{head}, *({root} for root in others), *verbs]
            for at in self._places[head]:
                near = self._words[max(0, at - NEARBY_WORDS) : at + NEARBY_WORDS + 1]
                said = [[word.line for word in near if _root(word.text) in roots] for roots in wanted]
                if all(said):
                    lines |= dict.fromkeys(line for own in said for line in own)
        case_id = self._facts.case_id
        return sorted(Episode(case_id, line.track, *line.range, line.entry, line.origin.kind) for line in lines)

    def _passages(self, lines: Sequence[Episode]) -> list[Episode]:
        """Each runs on for a few lines, since a thing is shown after it is named."""
        passages = []
        for one in join(lines, SPEECH_WINDOW_US):
            reach = one.start_us, max(one.end_us, one.start_us + SPEECH_WINDOW_US // 2)
            said = (line for line in self._facts.spans[Track.TRANSCRIPT] if overlap(line.range, reach))
            end_us = min(max(line.end_us for line in said), one.end_us + SPEECH_WINDOW_US)
            passages.append(one.cut((one.start_us, end_us)))
        return passages


@lru_cache(20_000)
def _root(word: str) -> str:
    return " ".join(sorted(stems(english().base(word) or word))) or word


def _are_few(passages: Sequence[Episode]) -> bool:
    return 0 < len(passages) <= MOST_PASSAGES and all(one.length_us <= LONGEST_PASSAGE_US for one in passages)
