"""The questions of each kind that one episode answers, each with all its right answers."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from scrubline.annotation.drafting.english import english
from scrubline.annotation.drafting.facts import (
    MOST_ANSWERS,
    SHORTEST_US,
    SLACK_US,
    Facts,
    Landmark,
    Question,
    Slot,
    Thing,
    Turn,
    is_sayable,
)
from scrubline.annotation.drafting.order import Pick, by_count, by_landmark, is_before, is_countable
from scrubline.annotation.drafting.wording import Wording
from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.spans import Entry, Track

NEAR_US = 60 * SECOND
"""What comes later than this does not follow from, or straight after, what went before."""
MOST_LANDMARKS = 12
MOST_AT_ONCE = 3


def ask(kind: str, form: str, answers: Sequence[Episode], *context: Episode, **slots: Slot) -> Question:
    return Question(kind, (Turn(form, slots),), answers, context)


def _two(first: Turn, form: str, answer: Episode, context: Sequence[Episode], **slots: Slot) -> Question:
    return Question("multi-turn", (first, Turn(form, slots)), [answer], context)


class Questions:
    """Each public method yields questions that have `focus`, an episode of `x`, among their answers."""

    def __init__(self, facts: Facts, wording: Wording, rng: random.Random) -> None:
        self._facts, self._wording, self._rng = facts, wording, rng
        self.things = {thing: None for thing in facts.bearers if wording.is_askable(thing)}

    def direct(self, x: Thing, focus: Episode) -> Iterator[Question]:
        episodes = self._facts.episodes(x)
        if len(episodes) <= MOST_ANSWERS and 2 * sum(one.length_us for one in episodes) < self._facts.duration_us:
            yield ask("direct", self._all(x), episodes, x=x)

    def temporal(self, x: Thing, focus: Episode) -> Iterator[Question]:
        for pick in self._picks(x, focus):
            yield ask("temporal", pick.form, pick.answers, *pick.context, x=x, **pick.slots)

    def refinements(self, x: Thing, focus: Episode) -> Iterator[Question]:
        """A coarse query with several answers, and a follow-up that leaves `focus` alone."""
        for pick in self._picks(x, focus):
            if len(pick.answers) == 1:
                yield _two(Turn("several", {"x": x}), f"then-{pick.form}", focus, pick.context, **pick.slots)
        if len(self._facts.episodes(x)) > 1:
            return
        for field in ("subject", "action", "object"):
            name, wider = getattr(x.pattern, field), Thing(x.track, x.pattern._replace(**{field: ""}))
            if field == "action":
                wider = Thing(x.track, Entry(subject=x.pattern.subject))
            if name and wider in self.things and len(others := self._facts.episodes(wider)) > 1:
                yield _two(Turn("several", {"x": wider}), f"then-{field}", focus, others[:MOST_ANSWERS], z=x)
        if kin := self._kin(x):
            coarse = Turn("family", {"x": x, "word": x.pattern.label.split()[-1]})
            yield _two(coarse, "then-label", focus, kin[:MOST_ANSWERS], z=x)

    def moves(self, x: Thing, focus: Episode) -> Iterator[Question]:
        """A query for something else, and a follow-up that corrects it or moves on from it to `focus`."""
        episodes = self._facts.episodes(x)
        at = episodes.index(focus)
        for form, step in (("then-later", -1), ("then-earlier", 1)):
            if 0 <= at + step < len(episodes) and is_countable(episodes[max(0, at - 1) : at + 2]):
                for pick in by_count(episodes, start := episodes[at + step]):
                    yield _two(Turn(pick.form, {"x": x, **pick.slots}), form, focus, [start])
        for other in self._siblings(x) if len(episodes) == 1 else ():
            form = "instead" if x.pattern.label else "instead-object"
            yield _two(Turn(self._all(other), {"x": other}), form, focus, [], x=other, z=x)
        for form, mark in self._neighbours(focus):
            if not mark.pick:
                yield _two(Turn("all", {"x": mark.thing}), f"then-{form}", focus, [mark.episode], x=x)

    def procedural(self, x: Thing, focus: Episode) -> Iterator[Question]:
        marks = dict(self._neighbours(focus))
        for form, mark in marks.items():
            yield ask("procedural", form, [focus], mark.episode, x=x, y=mark)
        if not x.pattern.label or x.track == Track.EVENTS:
            return
        if len(marks) == 2:
            y, z = marks["following"], marks["preceding"]
            yield ask("procedural", "bridging", [focus], y.episode, z.episode, x=x, y=y, z=z)
        first, *later = self._facts.episodes(x)
        if focus in later and len(later) <= MOST_ANSWERS and is_countable([first, *later]):
            yield ask("procedural", "again", later, first, x=x)
        for mark in self._landmarks if x.track == Track.STEPS else ():
            phase = mark.episode
            if phase.track == Track.PHASES and overlap(phase.range, focus.range) >= focus.length_us - SLACK_US:
                steps = [one for one in self._sequences[x.track] if overlap(one.range, phase.range) > SLACK_US]
                for form, step in (("opening", steps[0]), ("closing", steps[-1])):
                    if step == focus and len(steps) > 1:
                        yield ask("procedural", form, [focus], phase, x=x, y=mark)

    def causal(self, x: Thing, focus: Episode) -> Iterator[Question]:
        """Only what the pack says prompts what, and only where one episode fits."""
        pack, facts = self._facts.procedure, self._facts
        for notation, troubles in pack.remedies.items():
            nouns = [word for word in troubles if word not in english().pasts]
            remedy = Thing(x.track, Entry.parse(notation))
            if nouns and remedy.pattern.matches(x.pattern) and len(facts.episodes(remedy)) <= MOST_ANSWERS:
                yield ask("causal", "remedy", facts.episodes(remedy), trouble=self._rng.choice(nouns))
        if focus not in facts.exact.get(x, ()):
            return
        for mark in self._landmarks:
            place = mark.episode
            for form, pair in (("response", (place, focus)), ("cause", (focus, place))):
                if mark.thing in facts.exact and self._prompts(*pair):
                    linked = [
                        one
                        for own in facts.exact.values()
                        for one in own
                        if self._prompts(*((place, one) if form == "response" else (one, place)))
                    ]
                    if linked == [focus]:
                        yield ask("causal", form, [focus], place, y=mark)

    def role(self, x: Thing, focus: Episode) -> Iterator[Question]:
        facts, pattern = self._facts, x.pattern
        if not (pattern.subject and pattern.action):
            return
        actor, deed = Thing(x.track, Entry(subject=pattern.subject)), Thing(x.track, pattern._replace(subject=""))
        doers = sorted({entry.subject for entry in facts.bearers[deed]})
        of_a_kind = len({self._wording.is_person(doer) for doer in doers}) == 1 and all(doers)
        if deed in self.things and of_a_kind:
            if pattern.object and len(doers) == 1 and len(facts.episodes(deed)) <= MOST_AT_ONCE:
                yield ask("role", "who", facts.episodes(deed), x=deed, z=actor)
            done = facts.written(deed)
            usual = max(doers, key=lambda doer: sum(one.length_us for one in done if one.entry.subject == doer))
            others = [one for one in done if one.entry.subject != usual]
            if usual != pattern.subject and len(others) <= MOST_ANSWERS and is_sayable(Entry(usual)):
                yield ask("role", "other", others, x=deed, z=Thing(x.track, Entry(subject=usual)))
        for mark in self._landmarks:
            place = mark.episode
            if overlap(place.range, focus.range) < SHORTEST_US or self._are_related(x, mark.thing, by_subject=True):
                continue
            asked = [("meanwhile", actor)] + [("who-during", deed)] * (
                deed in self.things and of_a_kind and not self._are_related(deed, mark.thing)
            )
            for form, thing in asked:
                answers = [
                    one.cut((max(one.start_us, place.start_us), min(one.end_us, place.end_us)))
                    for one in facts.written(thing)
                    if overlap(one.range, place.range) and one.entry.action not in ("", *english().states)
                ]
                if len(answers) <= MOST_AT_ONCE and all(one.length_us >= SHORTEST_US for one in answers):
                    yield ask("role", form, answers, place, x=thing, y=mark, z=actor)

    def _all(self, x: Thing) -> str:
        return "all" if len(self._facts.episodes(x)) == 1 else "several"

    def _picks(self, x: Thing, focus: Episode) -> Iterator[Pick]:
        episodes = self._facts.episodes(x)
        if len(episodes) > 1:
            yield from by_count(episodes, focus)
            nearest = sorted(self._landmarks, key=lambda mark: (bool(mark.pick), _distance(mark.episode, focus)))
            marks = (mark for mark in nearest if not self._are_related(x, mark.thing))
            yield from by_landmark(episodes, focus, list(islice(marks, MOST_LANDMARKS)))

    @cached_property
    def _landmarks(self) -> list[Landmark]:
        marks = []
        for thing in self.things:
            if thing.track in self._facts.whole:
                own = self._facts.episodes(thing)
                ends = [("", own, 0)] if len(own) == 1 else [("first", own[:2], 0), ("last", own[-2:], -1)]
                marks += [Landmark(thing, own[at], pick) for pick, near, at in ends if is_countable(near)]
        return marks

    @cached_property
    def _sequences(self) -> dict[Track, list[Episode]]:
        """By track, what is done, without what merely accompanies it."""
        facts, found = self._facts, {track: list[Episode]() for track in Track}
        for (track, entry), own in facts.exact.items():
            idle = entry.label in facts.procedure.idle or entry.action in english().states
            if not idle and not facts.procedure.is_background(entry):
                found[track] += own
        return {track: sorted(own) for track, own in found.items()}

    def _neighbours(self, focus: Episode) -> Iterator[tuple[str, Landmark]]:
        """The landmarks that `focus` is straight after or before, with nothing else going on around the join."""
        for mark in self._landmarks if focus.track != Track.EVENTS else ():
            place = mark.episode
            if place.track != focus.track or place.entry == focus.entry or _distance(place, focus) > NEAR_US:
                continue
            first, second = sorted((place, focus))
            seam = (first.end_us - SHORTEST_US, second.start_us + SHORTEST_US)
            around = [one for one in self._sequences[focus.track] if overlap(one.range, seam)]
            if around == [first, second] and is_before(first, second):
                yield "following" if first == place else "preceding", mark

    def _kin(self, x: Thing) -> list[Episode]:
        """Those of the other labels that end in the same word, which a coarse query finds as well."""
        words = x.pattern.label.split()
        if len(words) < 2 or english().shape(x.pattern.label) != "noun" or words[-1] in english().lists["vague"]:
            return []
        kin = (one for one in self.things if one != x and one.track == x.track)
        return sorted(
            episode
            for one in kin
            if one.pattern.label.endswith(f" {words[-1]}")
            for episode in self._facts.episodes(one)
        )

    def _siblings(self, x: Thing) -> Iterator[Thing]:
        """What someone might have named by mistake: the same action on another object, or a label much like it."""
        for other in self.things:
            mine, theirs = x.pattern, other.pattern
            alike = len({*mine.label.split()} & {*theirs.label.split()} - english().lists["function_words"])
            moved = mine.object and theirs.object and theirs._replace(object=mine.object) == mine
            if other != x and other.track == x.track and (alike or moved):
                yield other

    def _prompts(self, cause: Episode, response: Episode) -> bool:
        near = -SLACK_US <= response.start_us - cause.end_us <= NEAR_US and cause.start_us < response.start_us
        return near and self._facts.procedure.prompts_response(cause.entry, response.entry)

    def _are_related(self, a: Thing, b: Thing, *, by_subject: bool = False) -> bool:
        """Whether they share spans, or `by_subject` a doer."""
        mine, theirs = ({one.subject if by_subject else one for one in self._facts.bearers[own]} for own in (a, b))
        return not mine.isdisjoint(theirs)


def _distance(a: Episode, b: Episode) -> int:
    return max(0, a.start_us - b.end_us, b.start_us - a.end_us)
