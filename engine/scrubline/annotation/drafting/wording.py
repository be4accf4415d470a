"""Putting questions into words, with only those synonyms that can mean nothing else in the case."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping

from scrubline.annotation.drafting.english import Words, english, fill
from scrubline.annotation.drafting.facts import Facts, Landmark, Question, Slot, Thing, is_sayable
from scrubline.domain.spans import Entry
from scrubline.search.lexicon import shipped_lexicon

OWN_WORD = 0.55
"""How often a thing goes by the timeline's own word."""
BRIEF_WORDS = 4
CLOSEST = {"label": 4, "subject": 3, "action": 4, "object": 1, "activity": 1}
"""A pack lists the closest synonyms first. Later ones are often a part or a brand, which the clip may not show."""


def stems(text: str) -> frozenset[str]:
    return shipped_lexicon().stems(text)


class Wording:
    def __init__(self, facts: Facts, rng: random.Random) -> None:
        self._facts, self._rng, self._english = facts, rng, english()
        self._pack = pack = facts.procedure
        self._labels = {thing: stems(thing.pattern.label) for thing in facts.exact if thing.pattern.label}
        self._tables = {"label": {**pack.phases, **pack.steps}, "action": pack.actions} | dict.fromkeys(
            ("subject", "object"), pack.entities
        )
        self._names: dict[str, dict[str, frozenset[str]]] = {}
        self._owners: dict[tuple[bool, frozenset[str]], set[str]] = defaultdict(set)
        for field, table in self._tables.items():
            alike = ("subject", "object") if table is pack.entities else (field,)
            used = {getattr(thing.pattern, one) for thing in facts.exact for one in alike}
            self._names[field] = {name: stems(name) for name in used | table.keys() if name}
            for name in self._names[field]:
                for word in (name, *table.get(name, ())):
                    self._owners[field == "label", stems(word)].add(name)
        self._synonyms: dict[tuple[str, str], list[str]] = {}

    def turns(self, question: Question) -> tuple[str, ...] | None:
        """None where no pattern fits. A thing keeps its name from one turn to the next."""
        chosen: dict[tuple[str, str], str] = {}
        said = []
        for form, slots in question.turns:
            words = {key: word for name, slot in slots.items() for key, word in self._slot(name, slot, chosen).items()}
            if not (text := fill(self._english.questions[form], words, self._rng)):
                return None
            said.append(text[0].upper() + text[1:] if self._rng.random() < 0.25 else text)
        return tuple(said)

    def clause(self, entry: Entry) -> str:
        """An action in the timeline's own words."""
        patterns = self._english.mentions.get(_shape(entry), {})
        words = self._grammar(entry, entry)
        return fill(patterns.get("going", ()), words) or f"there is {entry.text}"

    def is_person(self, name: str) -> bool:
        names = (name, *self._pack.entities.get(name, ())[:1])
        return any(one.split()[-1] in self._english.lists["people"] for one in names if one)

    def is_askable(self, thing: Thing) -> bool:
        """Whether people would ask for it, and its name could be taken for nothing else in the case."""
        pattern, bearers = thing.pattern, self._facts.bearers.get(thing, [])
        if not is_sayable(pattern) or (pattern.object and any(entry.subject == entry.object for entry in bearers)):
            return False
        if pattern.label:
            twice = any(other != thing and own == stems(pattern.label) for other, own in self._labels.items())
            return not twice and pattern.label not in self._pack.idle
        if not pattern.action:
            handled = Thing(thing.track, Entry(object=pattern.subject)) in self._facts.bearers
            shown = pattern.subject in self._pack.instruments or any(not entry.action for entry in bearers)
            return shown and not (pattern.object or handled or self.is_person(pattern.subject))
        if pattern.action in self._english.states or any(map(self._pack.is_background, (pattern, *bearers))):
            return False
        if self._is_a_label(pattern.text):
            return False
        alone = self._english.stands_alone(pattern.action)
        if not pattern.object:
            return alone or (bool(bearers) and not any(entry.object for entry in bearers))
        # People say "the surgeon is sawing", and leave out whom.
        return not (alone and self.is_person(pattern.object))

    def is_distinct(self, thing: Thing) -> bool:
        """Whether nothing that the case does have could pass for it."""
        pattern = thing.pattern
        synonyms = self._tables["label"].get(pattern.label, ()) or self._pack.activities.get(pattern, ())
        owners = {name for word in synonyms for name in self._owners.get((True, stems(word)), ())}
        if any(other.pattern.label in owners for other in self._labels):
            return False
        name = pattern.label or pattern.action or pattern.subject
        rivals = {entry.label or (entry.text if pattern.label else "") for _, entry in self._facts.exact}
        if not (pattern.label or pattern.object):
            rivals |= {word for _, entry in self._facts.exact for word in entry}
        return all(_likeness(name, other) < 0.5 for other in rivals)

    def _is_a_label(self, text: str) -> bool:
        own = stems(text)
        named = self._owners.get((True, own), ())
        return any(own <= theirs or other.pattern.label in named for other, theirs in self._labels.items())

    def _slot(self, name: str, slot: Slot, chosen: dict[tuple[str, str], str]) -> Words:
        if isinstance(slot, str):
            return {name: slot}
        if isinstance(slot, int):
            return {name: self._rng.choices(self._english.ordinals[slot - 1], (4, 1))[0], "number": str(slot)}
        words = self._mention(slot.thing if isinstance(slot, Landmark) else slot, chosen)
        if isinstance(slot, Landmark) and slot.pick:
            brief = {"brief": words["count"]} if 0 < len(words.get("count", "").split()) <= BRIEF_WORDS else {}
            words = self._forms("picked", words | brief | {"pick": slot.pick})
        return {f"{name}.{form}": word for form, word in words.items()}

    def _mention(self, thing: Thing, chosen: dict[tuple[str, str], str]) -> Words:
        track, pattern = thing
        said = pattern
        # Another word for what the case lacks could well describe something that it has.
        if thing in self._facts.bearers or pattern.label:
            fields = zip(Entry._fields, pattern, strict=True)
            said = Entry(*(chosen.setdefault((field, name), self._choose(field, name)) for field, name in fields))
        if not pattern.label and (
            (not pattern.object and said.action and not self._english.stands_alone(said.action))
            or self._is_a_label(said.text)
        ):
            said = said._replace(action=pattern.action)
        words = self._grammar(pattern, said) | {"track": track.removesuffix("s")}
        if pattern.label:
            return words | self._forms(self._english.shape(said.label), words)
        idles = {not entry.action for entry in self._facts.bearers.get(thing, ())}
        words |= self._forms("seen" if len(idles) == 2 and not pattern.object else _shape(pattern), words)
        activity = self._choose("activity", pattern.notation) if thing in self._facts.bearers else pattern.notation
        if activity != pattern.notation and self._english.shape(activity) == "noun":
            words |= {"np": f"the {activity}", "event": f"the {activity}", "bare": activity}
        return words

    def _forms(self, shape: str, words: Mapping[str, str]) -> Words:
        patterns = self._english.mentions.get(shape, {})
        return {form: text for form, own in patterns.items() if (text := fill(own, words, self._rng))}

    def _grammar(self, pattern: Entry, said: Entry) -> Words:
        words = {field: word for field, word in said._asdict().items() if word}
        words |= self._english.conjugate(said.action) if said.action else {}
        if said.object:
            words["object_is"] = "are" if self._english.is_plural(said.object) else "is"
        if said.subject:
            plural = said.subject in self._pack.plural or self._english.is_plural(said.subject)
            words |= zip(("is", "was", "does"), ("are", "were", "do") if plural else ("is", "was", "does"), strict=True)
            if plural and "verb" in words:
                words["verbs"] = words["verb"]
            if self.is_person(pattern.subject):
                words |= {"person": said.subject, "is_person": ""}
            elif pattern.subject in self._pack.instruments or pattern.subject in self._english.lists["plural"]:
                # "Clipping with the clipper" says one thing twice.
                echo = bool(said.action) and said.subject.split()[0].startswith(said.action[:4])
                words |= {"is_tool": ""} if echo else {"tool": said.subject, "is_tool": ""}
        return words

    def _choose(self, field: str, name: str) -> str:
        if not name or self._rng.random() < OWN_WORD:
            return name
        if (field, name) not in self._synonyms:
            self._synonyms[field, name] = list(self._safe_synonyms(field, name))
        return self._rng.choice(self._synonyms[field, name] or [name])

    def _safe_synonyms(self, field: str, name: str) -> Iterable[str]:
        language = self._english
        if field == "activity":
            activities = self._pack.activities
            for word in activities.get(Entry.parse(name), ())[: CLOSEST[field]]:
                if sum(word in own for own in activities.values()) == 1 and not self._is_a_label(word):
                    yield word
            return
        listed = self._tables[field].get(name)
        base = language.base(name) if field == "action" else None
        for word in (listed or language.groups.get(base or name, ()))[: CLOSEST[field]]:
            own = stems(word)
            if not own or self._owners.get((field == "label", own), set()) - {name}:
                continue
            if any(own <= theirs for other, theirs in self._names[field].items() if other != name):
                continue
            if field == "action":
                suits = language.is_verb(word)
            elif field == "label":
                others = (other.pattern.label for other in self._labels if other.pattern.label != name)
                suits = bool(listed) or language.shape(word) == language.shape(name)
                suits = suits and not any(word in own for own in self._pack.activities.values())
                suits = suits and all(_likeness(word, other) < 1 for other in others)
            else:
                suits = not language.ends(word, "adjective_endings") and language.shape(word) == "phrase"
            if suits:
                yield word


def _likeness(text: str, other: str) -> float:
    """The share of the words of `text` that `other` has too, or has another word for."""
    own, theirs = map(shipped_lexicon().read, (text, other))
    return sum(any(a.stem == b.stem or a.groups & b.groups for b in theirs) for a in own) / len(own) if own else 1


def _shape(entry: Entry) -> str:
    return "-".join(field for field, word in entry._asdict().items() if word)
