"""Label Studio's timeline labels: its JSON and JSON-MIN exports, and the payloads of its webhooks."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from pydantic import Field, TypeAdapter

from scrubline.domain.spans import Entry
from scrubline.formats.fields import Record, parse_time
from scrubline.formats.labels import Labels, Mark, Source, frame_time, ordered, parse_rate, stem_of, track_named

_RATE = re.compile(r"""<Video\b[^<>]*\bframerate=["']([^"']+)""", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


class _Frames(Record):
    """Counted from 1, with the last included."""

    start: int = Field(ge=0)
    end: int


class _Value(Record):
    ranges: tuple[_Frames, ...] = ()
    timelinelabels: tuple[str, ...] = ()
    start: Any = None
    end: Any = None
    labels: tuple[str, ...] = ()


class _Result(Record):
    from_name: str = ""
    value: _Value = Field(default_factory=_Value)


class _Annotation(Record):
    result: tuple[_Result, ...] = ()
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(Record):
    id: str = ""
    data: dict[str, Any] = Field({})
    annotations: tuple[_Annotation, ...] = ()
    config: str = ""


def is_label_studio(data: object) -> bool:
    return any(_as_task(one) for one in (data if isinstance(data, list) else [data]))


def read_label_studio(source: Source, data: object) -> list[Labels]:
    stated = [_as_task(one) or {} for one in (data if isinstance(data, list) else [data])]
    return [_labels(source, task) for task in TypeAdapter(list[_Task]).validate_python(stated)]


def _as_task(one: Any) -> dict[str, Any] | None:
    """In the shape of the full export."""
    match one:
        case {"annotation": dict(annotation), "task": dict(task), **rest}:
            config = project.get("label_config") if isinstance(project := rest.get("project"), dict) else ""
            return task | {"annotations": [annotation], "config": config}
        case {"annotations": list(), "data": dict()}:
            return dict(one)
        case {"annotation_id": _, **fields}:
            results = [
                {"from_name": name, "value": value}
                for name, values in fields.items()
                for value in (values if isinstance(values, list) else [])
                if isinstance(value, dict)
            ]
            return {"id": fields.get("id"), "data": fields, "annotations": [{"result": results}]}
    return None


def _labels(source: Source, task: _Task) -> Labels:
    video = next((unquote(str(task.data[key])) for key in ("video", "video_url", "audio") if key in task.data), "")
    video = _UPLOAD_PREFIX.sub("", re.sub(r"\?(?!d=).*", "", video).rpartition("/")[2])
    labels = Labels([], stem_of(video) or f"task {task.id}".strip(), video=video)
    finished = [one for one in task.annotations if not one.was_cancelled]
    if len(finished) > 1:
        labels.warnings.append(f"of its {len(finished)} annotations, only the ground truth or else the last was read")
    chosen = max(reversed(finished), key=lambda one: one.ground_truth, default=_Annotation())
    for number, result in enumerate(chosen.result, 1):
        value = result.value
        with source.at(f"task {task.id}, result {number}"):
            if value.timelinelabels:
                fps = source.rate(_stated_rate(task))
                ranges = [(frame_time(max(0, one.start - 1), fps), frame_time(one.end, fps)) for one in value.ranges]
            elif video and value.labels and isinstance(value.start, int | float):
                ranges = [(parse_time(value.start), parse_time(value.end))]
            else:
                source.warn("results that are not labelled ranges, such as boxes and choices, were not read")
                continue
            labels.marks += [
                Mark(*ordered(*times), Entry(label), track_named(result.from_name), result.from_name)
                for times in ranges
                for label in value.timelinelabels or value.labels
            ]
    return labels


def _stated_rate(task: _Task) -> float | None:
    """Frames are counted at the project's setting, whatever the video's own rate is."""
    found = _RATE.search(task.config)
    rate = found and (task.data.get(found[1][1:]) if found[1].startswith("$") else found[1])
    return parse_rate(rate) if rate else None
