"""Applying one turn's plan to the conversation so far."""

from __future__ import annotations

from dataclasses import replace

from scrubline.domain.episodes import Episode
from scrubline.domain.plan import EXCLUSIONS, Edit, Link, Plan, Ref, Selector
from scrubline.domain.spans import Entry
from scrubline.search.relate import NEAREST
from scrubline.search.scoring import Embed

MOST_MENTIONS = 4
TARGET_FIRST = 0.2
"""A correction is about the target, unless it is this much more like an anchor."""


def apply_turn(previous: Plan | None, turn: Plan, last_answer: Episode | None, embed: Embed) -> Plan:
    def pin(ref: Ref) -> Ref:
        if ref.is_last_answer:
            return replace(ref, pinned=last_answer)
        if ref.mentions or not previous or turn.edit == Edit.REPLACE:
            return ref
        # An anchor that names nothing is the last answer, or with a selector, one of its kind.
        return Ref(previous.target.mentions, ref.selector) if ref.selector else Ref((), None, True, last_answer)

    turn = turn.with_refs([replace(turn.target, is_last_answer=False), *map(pin, turn.refs()[1:])])
    links = turn.links
    if previous is None or turn.edit in (Edit.NEW, Edit.NONE):
        return turn
    if any(ref.is_last_answer for ref in turn.refs()):
        if turn.edit == Edit.MOVE or any(not mention.tentative for mention in turn.target.mentions):
            return turn
        # "No, the one after that" is still about the same kind of thing.
        steps = tuple(replace(link, relation=NEAREST.get(link.relation, link.relation)) for link in links)
        return replace(turn, target=Ref(previous.target.mentions), links=steps)
    if turn.target.selector == Selector.AGAIN and any(ref.is_last_answer for ref in previous.refs()):
        return previous.with_refs(pin(ref) if ref.is_last_answer else ref for ref in previous.refs())  # One more step.
    previous = replace(previous, procedure_words=turn.procedure_words or previous.procedure_words)
    if turn.edit != Edit.REPLACE:
        return replace(previous, target=_joined(previous.target, turn.target), links=previous.links + links)
    return _corrected(previous, turn, embed)


def _corrected(previous: Plan, turn: Plan, embed: Embed) -> Plan:
    ordering = [link for link in previous.links if link.relation not in EXCLUSIONS]
    kept, added = list(previous.links), []
    for link in turn.links:
        if link.relation not in EXCLUSIONS and ordering:
            old = ordering.pop()
            kept.remove(old)
            if len(old.anchors) == len(link.anchors):
                link = Link(link.relation, tuple(map(_anchor_again, old.anchors, link.anchors)))
        added.append(link)
    plan = replace(previous, links=(*kept, *added))

    aim = _most_like(turn.target, previous.refs(), embed) if turn.target.mentions and not added else previous.target

    def correct(ref: Ref) -> Ref:
        return _joined(ref, turn.target, correcting=True) if ref is aim else ref

    return plan.with_refs(map(correct, plan.refs()))


def _anchor_again(old: Ref, new: Ref) -> Ref:
    """ "After it, I mean" keeps the anchor; "after the test, I mean" brings its own."""
    return new if new.mentions else _joined(old, new)


def _joined(old: Ref, new: Ref, *, correcting: bool = False) -> Ref:
    earlier = old.mentions
    if correcting and new.mentions:
        earlier = tuple(replace(mention, superseded=True) for mention in earlier)
    return replace(old, mentions=(earlier + new.mentions)[-MOST_MENTIONS:], selector=new.selector or old.selector)


def _most_like(correction: Ref, refs: list[Ref], embed: Embed) -> Ref:
    """The ref that a correction contradicts. If it only adds a detail, that is for the first to name anything."""

    def fields(ref: Ref) -> set[int]:
        return {n for mention in ref.mentions for n, field in enumerate(Entry.parse(mention.imagined)) if field}

    named = [ref for ref in refs if fields(ref) & fields(correction)]
    if len(named) < 2:
        return (named or [ref for ref in refs if ref.mentions] or refs)[0]
    mentions = [ref.mentions[-1] for ref in (correction, *named)]
    new, *old = embed([f"{mention.words} {Entry.parse(mention.imagined).text}" for mention in mentions])
    likeness = [float(new @ vector) + TARGET_FIRST * (ref is refs[0]) for ref, vector in zip(named, old, strict=True)]
    return named[likeness.index(max(likeness))]
