"""A twin as JSON, with the field names of the ActDT paper and times in seconds."""

from __future__ import annotations

from typing import Any

from scrubline.domain.intervals import SECOND
from scrubline.domain.twin import Entity, Twin


def twin_fields(twin: Twin) -> dict[str, Any]:
    return {
        "start": twin.start_us / SECOND,
        "end": twin.end_us / SECOND,
        "phase": twin.phase,
        "step": twin.step,
        "intervals": [
            {
                "interval": [interval.start_us / SECOND, interval.end_us / SECOND],
                "actions": [
                    {"subj": _entity(one.subject), "act": one.action, "obj": one.object and _entity(one.object)}
                    for one in interval.actions
                ],
            }
            for interval in twin.intervals
        ],
    }


def _entity(entity: Entity) -> dict[str, Any]:
    place = entity.location
    return {"cat": entity.category, "attr": entity.attribute, "loc": place and [*place.box, place.depth]}
