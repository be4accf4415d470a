"""Order, overlap and counting, computed exactly on the episodes of one case."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from scrubline.domain.episodes import FLICKER_US, Episode
from scrubline.domain.intervals import SECOND, Range, merge, overlap, subtract
from scrubline.domain.plan import CAUSAL, Relation, Selector
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Track

SLIVER_US = 10 * SECOND
"""Less than this, and less than half of an episode, is only a loose boundary."""
PROMPTING_US = 300 * SECOND
"""How far apart a cause and its response may be when a pack's knowledge, and not nearness, pairs them."""

DOUBT = 0.06

NEAREST = {Relation.BEFORE: Relation.PREVIOUS, Relation.AFTER: Relation.NEXT}
ORDINALS = {
    Selector.FIRST: 0,
    Selector.SECOND: 1,
    Selector.THIRD: 2,
    Selector.FOURTH: 3,
    Selector.FIFTH: 4,
    Selector.SIXTH: 5,
    Selector.LAST: -1,
    Selector.PENULTIMATE: -2,
}
NEED_SEVERAL = {Selector.AGAIN, *ORDINALS} - {Selector.FIRST, Selector.LAST}


class Found(NamedTuple):
    episode: Episode
    anchors: tuple[Episode, ...] = ()
    doubt: float = 0
    """How loosely it fits its relations, on the scale of a reading's score."""


def select(selector: Selector | None, episodes: Sequence[Episode]) -> list[int]:
    """The positions that a selector picks from episodes in time order."""
    positions = list(range(len(episodes)))
    if selector in ORDINALS:
        return positions[ORDINALS[selector] :][:1] if -len(episodes) <= ORDINALS[selector] else []
    if selector in (Selector.LONGEST, Selector.SHORTEST):
        return sorted(positions, key=lambda n: episodes[n].length_us, reverse=selector == Selector.LONGEST)[:1]
    return positions[1:] if selector == Selector.AGAIN else positions


def may_relate(relation: Relation, targets: Range, anchors: Range) -> bool:
    """A quick test on the hulls of each: where it fails, `relate` would find nothing."""
    too_late = relation in (Relation.BEFORE, Relation.PREVIOUS, Relation.DURING) and targets[0] >= anchors[1]
    too_early = relation in (Relation.AFTER, Relation.NEXT, Relation.DURING) and targets[1] <= anchors[0]
    return not (too_late or too_early)


def relate(
    relation: Relation, targets: Sequence[Found], anchors: Sequence[Sequence[Episode]], procedure: Procedure
) -> list[Found]:
    """The targets that stand in `relation` to the anchors, trimmed to the part that does. All are in time order."""
    own = anchors[0]
    if relation == Relation.NEVER:
        return [] if own else list(targets)
    if relation == Relation.WITHOUT:
        return _within(targets, subtract((0, 2**62), (anchor.range for anchor in own)), ())
    if not all(anchors):
        return []
    if relation == Relation.DURING:
        return _during(targets, own)

    targets = [target for target in targets if not any(target.episode in group for group in anchors)]
    if relation == Relation.BEFORE:
        before_some = [_doubted(found, 1) for found in _within(targets, [(0, own[-1].start_us)], own[-1:])]
        return _within(targets, [(0, own[0].start_us)], own[:1]) or before_some
    if relation == Relation.AFTER:
        # People say "after" of a long stretch's start, too.
        begun = [
            found for found in targets if own[0].start_us < found.episode.start_us and own[0].track == Track.PHASES
        ]
        return _within(targets, [(own[0].end_us, 2**62)], own[:1]) or [_doubted(f, 1) for f in _during(begun, own[:1])]
    if relation == Relation.BETWEEN:
        return [found for gap in gaps(own, anchors[1]) for found in _within(targets, [gap.episode.range], gap.anchors)]
    backwards = relation in (Relation.PREVIOUS, Relation.CAUSE)
    nearest = (
        _nearest(targets, anchor, backwards)
        if relation in (Relation.PREVIOUS, Relation.NEXT)
        else _prompted(targets, anchor, backwards, procedure)
        for anchor in own
    )
    breaks = _interruptions(targets, own) if relation in CAUSAL else []
    return list({found.episode: found for found in (*nearest, *breaks) if found}.values())


def _interruptions(targets: Sequence[Found], anchors: Sequence[Episode]) -> list[Found]:
    """A step that is dropped and soon taken up again was held up by whatever came between."""
    found = []
    for dropped, resumed in pairwise(anchors):
        inside = _within(targets, [(dropped.end_us, resumed.start_us)], [dropped])
        if dropped.track == Track.STEPS and dropped.entry == resumed.entry and len(inside) <= 2:
            found += [_doubted(one, -0.5) for one in inside[:1] if one.episode.track == Track.STEPS]
    return found


def gaps(first: Sequence[Episode], second: Sequence[Episode]) -> list[Found]:
    """Each stretch from the end of one kind to the start of the other; the other way round if there is none."""
    for opening, closing in ((first, second), (second, first)):
        found: list[Found] = []
        for later in closing:
            earlier = max((a for a in opening if a.start_us < later.start_us), key=lambda a: a.end_us, default=None)
            if earlier and earlier.end_us < later.start_us and all(earlier != gap.anchors[0] for gap in found):
                found.append(Found(earlier.cut((earlier.end_us, later.start_us)), (earlier, later)))
        if found:
            return found
    return []


def _within(targets: Sequence[Found], allowed: Sequence[Range], anchors: Sequence[Episode]) -> list[Found]:
    return [
        Found(episode.cut((max(episode.start_us, start), min(episode.end_us, end))), (*earlier, *anchors), doubt)
        for episode, earlier, doubt in targets
        for start, end in allowed
        if overlap(episode.range, (start, end)) >= min(SLIVER_US, episode.length_us / 2)
    ]


def _during(targets: Sequence[Found], anchors: Sequence[Episode]) -> list[Found]:
    found = []
    for episode, earlier, doubt in targets:
        touching = [
            anchor
            for anchor in anchors
            if overlap(episode.range, anchor.range) >= min(SLIVER_US, episode.length_us, anchor.length_us) / 3
        ]
        for start, end in merge((anchor.range for anchor in touching), FLICKER_US):
            piece = (max(start, episode.start_us), min(end, episode.end_us))
            found.append(
                Found(episode.cut(piece), (*earlier, *(a for a in touching if overlap(a.range, piece))), doubt)
            )
    return found


def _on_one_side(targets: Sequence[Found], anchor: Episode, backwards: bool) -> list[Found]:
    """Nearest first."""
    if backwards:
        return sorted(_within(targets, [(0, anchor.start_us)], [anchor]), key=lambda found: -found.episode.end_us)
    return sorted(_within(targets, [(anchor.end_us, 2**62)], [anchor]), key=lambda found: found.episode.start_us)


def _nearest(targets: Sequence[Found], anchor: Episode, backwards: bool) -> Found | None:
    return next(iter(_on_one_side(targets, anchor, backwards)), None)


def _prompted(targets: Sequence[Found], anchor: Episode, backwards: bool, procedure: Procedure) -> Found | None:
    """The pack says what prompts what, and time says which instance. A response may begin before its cause ends."""
    side = _on_one_side(targets, anchor, backwards)

    def overlaps(episode: Episode) -> bool:
        cause, response = (episode, anchor) if backwards else (anchor, episode)
        # A step inside a phase is a part of it, not an answer to it.
        can_prompt = cause.track == Track.EVENTS or (not backwards and cause.track == Track.ACTIONS == response.track)
        can_prompt |= not backwards and procedure.prompts_response(cause.entry, response.entry)
        return can_prompt and cause.start_us <= response.start_us < cause.end_us

    overlapping = [found._replace(anchors=(*found.anchors, anchor)) for found in targets if overlaps(found.episode)]

    def judged(found: Found) -> Found:
        cause, response = (found.episode, anchor) if backwards else (anchor, found.episode)
        if response.start_us - cause.end_us > PROMPTING_US:
            return _doubted(found, 3)
        same_place = cause.entry.object == response.entry.object != ""
        paired = procedure.prompts_response(cause.entry, response.entry)
        return _doubted(found, (not paired) + 0.1 * (not same_place))

    return min(map(judged, overlapping + side), key=lambda found: found.doubt, default=None)


def _doubted(found: Found, times: float) -> Found:
    return found._replace(doubt=found.doubt + times * DOUBT)
