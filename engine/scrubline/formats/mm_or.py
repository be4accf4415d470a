"""MM-OR: a scene graph for each frame of a take."""

from __future__ import annotations

from collections import defaultdict

from pydantic import TypeAdapter

from scrubline.domain.spans import Entry, Track
from scrubline.formats.data_sets import data_set
from scrubline.formats.fields import Record
from scrubline.formats.labels import Labels, Mark, Source, stretches, usual_step


class _Graph(Record):
    take_name: str = ""
    frame_id: int
    relationships: list[tuple[str, str, str]]
    """Subject, object and what the one does to the other."""


def is_mm_or(data: object) -> bool:
    return isinstance(data, list) and any(isinstance(graph, dict) and "relationships" in graph for graph in data[:9])


def read_mm_or(source: Source, data: object) -> list[Labels]:
    takes: dict[str, list[_Graph]] = defaultdict(list)
    for graph in TypeAdapter(list[_Graph]).validate_python(data):
        takes[graph.take_name].append(graph)
    known, cases = data_set("mm-or"), []
    fps = source.rate(hint=" (one every 3 s is 1/3)")
    for name, graphs in takes.items():
        frames: dict[Entry, list[int]] = defaultdict(list)
        for graph in graphs:
            for subject, target, action in graph.relationships:
                frames[Entry("", *map(known.name, (subject, action, target)))].append(graph.frame_id)
        listed, labels = {graph.frame_id for graph in graphs}, known.labels([], name)
        step = usual_step(listed)
        with source.at(f"take {name}"):
            labels.covers = {(Track.ACTIONS, None): stretches(listed, fps, step)}
        for entry, own in frames.items():
            labels.marks += [Mark(*times, entry, Track.ACTIONS) for times in stretches(own, fps, step)]
        cases.append(labels)
    return cases
