"""Tables with a row for each frame, as Cholec80 has: its phase, or a 0 or 1 for each instrument."""

from __future__ import annotations

import re
from collections import defaultdict

from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.spans import Entry, Track
from scrubline.formats.data_sets import data_set
from scrubline.formats.labels import Labels, Mark, Source, letters, stretches, track_named, usual_step
from scrubline.formats.sheets import Row, Sheet, columns
from scrubline.formats.table_times import frame_number

_KIND = re.compile(r"[-_ ](phase|tool)s?$", re.IGNORECASE)
_FLAG = re.compile(r"[01](?:[.,]0+)?")
_SHORTEST_US = 300 * SECOND
"""No operation of the data set is as short, but a copy of its table renumbered by the second seems so."""


def is_frame_table(sheet: Sheet) -> bool:
    found = sheet.find(_is_header)
    return bool(found and found[1] and (_label_role(found[0]) or _flags(found[0], found[1][0])))


def read_frame_table(source: Source, sheet: Sheet) -> list[Labels]:
    found, known = sheet.find(_is_header), data_set("cholec80")
    assert found
    header, rows = found
    roles, role = columns(header), _label_role(header)
    flags = {} if role else _flags(header, rows[0])
    frames: dict[str, list[int]] = defaultdict(list, {name: [] for name in flags.values()})
    if unread := [name for at, name in enumerate(header.cells) if flags and at not in (*flags, roles["frame"])]:
        source.warn(f"these columns were not read, since they do not hold 0 or 1: {', '.join(unread)}")
    spellings: dict[str, str] = {}
    listed: dict[int, list[str]] = {}
    for row in rows:
        with source.at(row.place):
            frame = frame_number(row.cell(roles["frame"]))
            if wrong := [name for at, name in flags.items() if not _FLAG.fullmatch(row.cell(at))]:
                raise ValueError(f"{wrong[0]} should be 0 or 1")
            names = [name for at, name in flags.items() if row.cell(at)[0] == "1"]
            if role:
                names = [spellings.setdefault(letters(label := row.cell(roles[role])) or label, label)]
            if "" in names:
                raise ValueError(f"it has no {role}")
            if listed.setdefault(frame, names) != names:
                raise ValueError(f"frame {frame} is listed twice, with different labels")
        for name in names:
            frames[name].append(frame)

    is_known = set(map(letters, frames)) <= set(map(letters, known.phases if role else known.instruments))
    fps, step = source.rate(usual=known.fps if is_known else None), usual_step(listed)
    with source.at("its frames"):
        covered = stretches(listed, fps, step)
    if is_known and not source.given_fps and step == 1 and covered[-1][1] < _SHORTEST_US:
        source.warn(f"at its data set's {fps:g} frames a second it lasts only {clock(covered[-1][1])}; check the rate")
    track = track_named(role) if role else Track.ACTIONS
    spelt = {name: known.name(name) if is_known else name for name in frames}
    entries = {name: Entry(label) if role else Entry(subject=label) for name, label in spelt.items()}
    marks = [Mark(*times, entries[name], track) for name, own in frames.items() for times in stretches(own, fps, step)]
    labels = known.labels(marks) if is_known else Labels(marks)
    # That an instrument is in view says nothing of what it does, so the table is silent on all other actions.
    labels.covers = {(Track.ACTIONS, entries[name]): covered for name in flags.values()}
    if _KIND.search(source.path.stem):
        folder = source.path.resolve().parent
        labels.name = _KIND.sub("", source.path.stem)
        labels.family = folder.parent if track_named(folder.name) else folder
    return [labels]


def _is_header(row: Row) -> bool:
    return "frame" in (roles := columns(row)) and len(row.cells) > 1 and not roles.keys() & {"start", "end", "case"}


def _label_role(header: Row) -> str:
    return next((role for role in ("phase", "step", "label") if role in columns(header)), "")


def _flags(header: Row, first: Row) -> dict[int, str]:
    """The names of the columns of zeros and ones, by their places."""
    named = ((at, name) for at, name in enumerate(header.cells) if name and at != columns(header)["frame"])
    return {at: name for at, name in named if _FLAG.fullmatch(first.cell(at))}
