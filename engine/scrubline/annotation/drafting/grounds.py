"""A draft's description and evidence: what the timeline says at its answer, and nothing else."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from heapq import nlargest

from scrubline.annotation.drafting.english import english
from scrubline.annotation.drafting.facts import Facts, Question, Thing, is_sayable
from scrubline.annotation.drafting.speech import Ordinary
from scrubline.annotation.drafting.wording import Wording
from scrubline.domain.annotation import Evidence, Moment
from scrubline.domain.captions import COMPOSED, MOST_ACTIONS
from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import Range, overlap
from scrubline.domain.spans import TEXT_TRACKS, OriginKind, Track

MOST_LINES = {Track.CAPTIONS: 2, Track.TRANSCRIPT: 6}


def moment_of(episode: Episode) -> Moment:
    return Moment(episode.case_id, *episode.range)


class Grounds:
    def __init__(self, facts: Facts, wording: Wording, ordinary: Ordinary) -> None:
        self._facts, self._wording, self._ordinary = facts, wording, ordinary

    def of(self, question: Question, shown: Episode | None) -> tuple[str, tuple[Evidence, ...]]:
        """`shown` is the answer that is described."""
        facts = self._facts
        if not shown:
            x = question.turns[0].slots["x"]
            assert isinstance(x, Thing)
            text = f"The {x.track} are labelled throughout, and none is “{x.pattern.text}”."
            whole = Moment(facts.case_id, 0, facts.duration_us)
            return text, (Evidence(whole, _sourced(text.removesuffix("."), x.track, facts.authority(x.track))),)
        description, told = self._describe(shown)
        answers = [one for one in question.answers if one.track != Track.TRANSCRIPT]
        parts: dict[Episode, str] = {}
        for part, own in (("Answer", answers), ("Worked out from", question.context), ("In the clip", told)):
            parts |= {one: part for one in own if one not in parts}
        listed = [self._evidence(part, one) for one, part in parts.items()]
        if answers and shown.track not in facts.whole:
            caveat = f"The {shown.track} are not labelled throughout, so there may be other answers"
            listed.append(Evidence(Moment(facts.case_id, 0, facts.duration_us), caveat))
        return description, tuple(listed)

    def _describe(self, shown: Episode) -> tuple[str, list[Episode]]:
        """The clip's twin in words (its phase, step and main actions), then its written captions and speech."""
        patterns, facts = english().description, self._facts
        stages = [*self._main(Track.PHASES, shown.range)[:1], *self._main(Track.STEPS, shown.range)[:1]]
        stages = [one for one in stages if 2 * overlap(one.range, shown.range) > shown.length_us]
        events = self._main(Track.EVENTS, shown.range)[:MOST_ACTIONS]
        actions = [one for one in self._main(Track.ACTIONS, shown.range) if one.entry.action not in english().states]
        actions.sort(key=lambda one: (not shown.entry.matches(one.entry), facts.procedure.is_background(one.entry)))
        actions = sorted(actions[:MOST_ACTIONS])
        sentences = [patterns["stage"].format(label=", ".join(one.entry.label for one in stages))] if stages else []
        if actions:
            sentences.append(
                patterns["actions"].format(clauses="; ".join(self._wording.clause(one.entry) for one in actions))
            )
        sentences += [patterns["event"].format(label=one.entry.label) for one in events]
        told = [*stages, *actions, *events]
        for track, most in MOST_LINES.items():
            lines = [
                Episode(facts.case_id, track, *span.range, span.entry, span.origin.kind)
                for span in facts.spans[track]
                if shown.start_us <= span.start_us < shown.end_us
                or span.start_us < shown.start_us < shown.end_us <= span.end_us
                if span.origin != COMPOSED and self._ordinary.quote(span.entry.label)
            ][:most]
            if text := " ".join(dict.fromkeys(self._ordinary.quote(one.entry.label) for one in lines)):
                sentences.append(patterns[track].format(text=text))
                told += lines
        return " ".join(sentences), told

    def _main(self, track: Track, times: Range) -> list[Episode]:
        """Each entry's episode that shares most of `times`, the longest first."""
        found = []
        for thing, own in self._facts.exact.items():
            if thing.track == track and is_sayable(thing.pattern):
                first = bisect_right(own, times[0], key=lambda one: one.end_us)
                there = own[first : bisect_left(own, times[1], key=lambda one: one.start_us)]
                found += nlargest(1, there, key=lambda one: overlap(one.range, times))
        return sorted(found, key=lambda one: -overlap(one.range, times))

    def _evidence(self, part: str, one: Episode) -> Evidence:
        text = f"“{self._ordinary.quote(one.entry.label)}”" if one.track in TEXT_TRACKS else one.entry.text
        return Evidence(moment_of(one), _sourced(f"{part}: {text}", one.track, one.origin))


def _sourced(text: str, track: Track, origin: OriginKind) -> str:
    return f"{text} ({track}, {origin.wording.lower()})"
