"""CVAT for video: objects tracked through the frames of a task."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise
from xml.etree.ElementTree import Element

from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import merge
from scrubline.domain.spans import Entry, Location, Track
from scrubline.formats.labels import Labels, Mark, Source, frame_time
from scrubline.formats.table_times import frame_number


def is_cvat(root: Element) -> bool:
    return root.tag == "annotations"


def read_cvat(source: Source, root: Element) -> list[Labels]:
    if root.find("image") is not None:
        raise FormatError(f"{source.path.name} is CVAT for images, which has no times; export CVAT for video 1.1")
    tasks = [*root.iterfind("meta//task"), *root.iterfind("meta/job")] or [Element("task")]
    cases, offsets = [], Counter[str]()
    for task in tasks:
        video = task.findtext("source") or (len(tasks) == 1 and root.findtext("meta/source")) or ""
        labels = Labels([], task.findtext("name", "").strip(), video=video, usual_track=Track.ACTIONS)
        # A project numbers the frames of each subset's tasks in one run.
        subset, own_id = task.findtext("subset", ""), task.findtext("id")
        for track in root.iterfind("track"):
            if len(tasks) == 1 or track.get("task_id") == own_id:
                with source.at(f"track {track.get('id')}"):
                    labels.marks += _marks(source, track, task, offsets[subset])
        with source.at(f"task {own_id}"):
            offsets[subset] += _number(task, "start_frame") + _step(task) * _number(task, "size")
        cases.append(labels)
    return cases


def _marks(source: Source, track: Element, task: Element, offset: int) -> list[Mark]:
    """A shape lasts until the next, and the last one until the task ends."""
    if not (label := track.get("label", "").strip()):
        raise ValueError("it has no label")
    shapes = {frame_number(shape.get("frame", "")) - offset: shape for shape in track if shape.tag != "attribute"}
    if not shapes:
        return []
    stop, fps = _number(task, "stop_frame") or max(shapes), source.rate()
    if min(shapes) < 0 or max(shapes) > stop + _step(task):
        raise ValueError("its frames are not those of its task; export the task by itself")
    edges = pairwise([*sorted(shapes), stop + _step(task)])
    return [
        Mark(frame_time(first, fps), frame_time(last, fps), Entry(label), location=_location(shapes[first], task))
        for first, last in merge(edge for edge in edges if shapes[edge[0]].get("outside") != "1")
    ]


def _location(shape: Element, task: Element) -> Location | None:
    width, height = (_number(task, f"original_size/{side}") for side in ("width", "height"))
    if shape.tag != "box" or not width or not height:
        return None
    sides = {"xtl": width, "ytl": height, "xbr": width, "ybr": height}
    left, top, right, bottom = (min(1.0, max(0.0, float(shape.get(key, 0)) / size)) for key, size in sides.items())
    return Location((left, top, right, bottom))


def _number(task: Element, path: str) -> int:
    return frame_number(task.findtext(path, "").strip() or "0")


def _step(task: Element) -> int:
    return frame_number(task.findtext("frame_filter", "").strip().removeprefix("step=") or "1")
