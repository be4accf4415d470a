"""Plans that depend on the procedure's vocabulary to be understood, and what to try when a plan finds nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from scrubline.domain.plan import CAUSAL, Mention, Plan, Ref, Relation, plain_words
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Track
from scrubline.search.grounding import Grounding
from scrubline.search.lexicon import shipped_lexicon

CONVINCING = 0.62
"""What words that the planner left out must score to become the target."""

Ground = Callable[[tuple[Mention, ...]], Grounding]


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


def by_purpose(plan: Plan, topic: str) -> Plan | None:
    """A question that sounds causal may only describe a step by what it is for."""
    if not any(link.relation in CAUSAL for link in plan.links) or any(ref.is_last_answer for ref in plan.refs()):
        return None
    return replace(plan, target=Ref((Mention(plain_words(topic)),)), links=())
