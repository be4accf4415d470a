"""Plans that depend on the procedure's vocabulary to be understood, and what to try when a plan finds nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from scrubline.domain.plan import CAUSAL, Edit, Link, Mention, Plan, Ref, Relation, Selector, plain_words
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Track
from scrubline.search.grounding import Grounding
from scrubline.search.lexicon import shipped_lexicon

CONVINCING = 0.62
"""What words that the planner left out must score to become the target."""

_STEPS = ([Relation.NEXT], [Relation.PREVIOUS])

Ground = Callable[[tuple[Mention, ...]], Grounding]


def as_label(turn: str, labels: Iterable[str]) -> Plan | None:
    """A turn that is the very words of a label asks for it, though it may sound off the topic or like a count."""
    words = plain_words(turn).strip(",? ")
    is_label = words and words in map(plain_words, filter(None, labels))
    return Plan(target=Ref((Mention(words, words),))) if is_label else None


def is_convincing(ref: Ref, ground: Ground) -> bool:
    return not (ref.mentions and ref.mentions[-1].tentative) or ground(ref.mentions[-1:]).ceiling >= CONVINCING


def with_remedy_as_target(plan: Plan, procedure: Procedure, ground: Ground) -> Plan:
    """What was done about some trouble is the very span that the trouble grounds to, unless it is an event."""
    stems = shipped_lexicon().stems
    for link in plan.links:
        anchor = link.anchors[0]
        if link.relation != Relation.RESPONSE or not anchor.mentions:
            continue
        if any(reading.track == Track.EVENTS for reading in ground(anchor.mentions).readings):
            continue
        for remedy, troubles in procedure.remedies.items():
            if stems(anchor.mentions[-1].words) & stems(" ".join(troubles)):
                trouble = replace(anchor.mentions[-1], imagined=remedy, superseded=True)
                target = Ref((trouble, Mention(Entry.parse(remedy).text, remedy)), anchor.selector)
                # The trouble came with or after its setting, and so the remedy is the next one on.
                others = (other for other in plan.links if other is not link)
                links = tuple(replace(o, relation=Relation.NEXT) if o.relation == Relation.AFTER else o for o in others)
                return replace(plan, target=target, links=links)
    return plan


def second_thought(plan: Plan, topic: str, grounds: Sequence[Ground]) -> Plan | None:
    """Another thing that the words may mean, for a plan that found nothing."""
    target = plan.target
    # A question that sounds causal may only describe a step by what it is for.
    if any(link.relation in CAUSAL for link in plan.links) and not any(ref.is_last_answer for ref in plan.refs()):
        return replace(plan, target=Ref((Mention(plain_words(topic)),)), links=())

    # Where there is no other of its kind, "the next one" is the next step.
    if plan.edit != Edit.MOVE and target.mentions and [link.relation for link in plan.links] in _STEPS:
        return replace(plan, target=Ref()) if plan.links[0].anchors[0].pinned else None

    def inside_a_phase(mentions: tuple[Mention, ...], ref: Ref) -> Plan | None:
        best = [reading for ground in grounds for reading in ground(mentions).readings[:1]]
        inside = Link(Relation.DURING, (Ref(mentions),))
        is_phase = any(reading.track == Track.PHASES for reading in best)
        return replace(plan, target=ref, links=(*plan.links, inside)) if is_phase else None

    # A follow-up that names a phase says where to look.
    if len(target.mentions) > 1 and not any(mention.superseded for mention in target.mentions):
        return inside_a_phase(target.mentions[-1:], replace(target, mentions=target.mentions[:-1]))
    # A phase that is done over is labelled once, and its steps twice.
    if target.mentions and target.selector in (Selector.AGAIN, Selector.SECOND):
        return inside_a_phase(target.mentions, Ref(selector=Selector.AGAIN))
    return None
