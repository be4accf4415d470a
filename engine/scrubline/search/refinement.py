"""Evidence-grounded refinement: the planner sees what the top results really hold, and imagines again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scrubline.domain.plan import Plan, Ref, Relation
from scrubline.search.language import Language
from scrubline.search.matching import Match

MOST_ROUNDS = 3
TOP = 10
MOST_SHOWN = 5


def refine(plan: Plan, matches: Sequence[Match], procedure: str, language: Language) -> Plan:
    """Only a ref that the top results read in more than one way is asked about."""
    revised: list[Ref] = []
    for number, ref in enumerate(plan.refs()):
        found = list({m.names[number]: m.entries[number] for m in reversed(matches[:TOP])}.values())[::-1]
        entries = list(dict.fromkeys(entry for entry in found if entry))[:MOST_SHOWN]
        # The words for an effect often hint at its cause, which would draw the planner to the cause.
        is_effect = number and any(link.relation == Relation.CAUSE for link in plan.links)
        if len(ref.mentions) == 1 and len(entries) > 1 and not is_effect:
            (mention,) = ref.mentions
            if meant := language.revise(procedure, mention.words, entries):
                ref = replace(ref, mentions=(replace(mention, imagined=meant.notation),))
        revised.append(ref)
    return plan.with_refs(revised)
