"""Working out what adding videos or importing case files would change. Nothing here writes."""

from __future__ import annotations

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scrubline.analysis import ANALYSIS
from scrubline.domain.case import MAX_DURATION_US, Analysis, Case, Part
from scrubline.domain.errors import LibraryError, MediaError
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.procedure import find_procedure
from scrubline.domain.spans import Layer, fold
from scrubline.formats.case_file import CaseFile
from scrubline.formats.procedure_pack import shipped_packs
from scrubline.media.probe import VIDEO_SUFFIXES, content_id, probe
from scrubline.store.cases import CaseStore, Edit

LONGEST_NAME = 200
OVERRUN_US = 5 * SECOND


@dataclass(frozen=True)
class Outcome:
    case: Case
    is_new: bool
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Video:
    parts: tuple[Part, ...]
    warnings: tuple[str, ...]


def video_files(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the videos in it, with numbers in their names in counting order."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = [file for file in path.iterdir() if file.suffix.lower() in VIDEO_SUFFIXES and file.name[0] != "."]
        if not inside:
            raise MediaError(f"the folder {path} holds no video")
        files += sorted(inside, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name.casefold()))
    return files


def read_video(paths: Sequence[Path]) -> Video:
    for path in paths:
        if str(path.resolve()) != _text(str(path.resolve())):
            raise MediaError(f"the path {_text(str(path))} is not valid Unicode; rename the file or its folder")
    infos = [probe(path) for path in paths]
    parts = [Part(path.resolve(), content_id(path), info.duration_us) for path, info in zip(paths, infos, strict=True)]
    if sum(part.duration_us for part in parts) > MAX_DURATION_US:
        raise MediaError(f"{paths[0].name}: a case can last at most {MAX_DURATION_US // SECOND // 3600} hours")
    return Video(tuple(parts), tuple(info.warning for info in infos if info.warning))


def read_linked_video(paths: Sequence[Path]) -> Video:
    """A case file's labels are worth having even where its video is not at hand."""
    missing = [f"the video {path} is missing, so only the labels were imported" for path in paths if not path.exists()]
    return Video((), tuple(missing)) if missing else read_video(paths)


def checked_name(name: str) -> str:
    tidy = " ".join(_text(name).split())
    if not tidy or len(tidy) > LONGEST_NAME:
        raise LibraryError(f"a name needs between 1 and {LONGEST_NAME} characters")
    return tidy


def with_procedure(case: Case, layers: Sequence[Layer], procedure: str) -> Edit:
    """What a model found under another procedure is dropped. Labels stay."""
    procedure = checked_name(procedure) if procedure.strip() else ""
    old, new = (find_procedure(name, shipped_packs()) for name in (case.procedure, procedure))
    case = replace(case, procedure=new.name if fold(procedure) in new.synonyms else procedure)
    if old.name == new.name:
        return Edit(case, layers)
    kept = [layer for layer in layers if layer.source != ANALYSIS]
    return Edit(replace(case, analysis=Analysis.NOT_RUN, suggested_procedure=""), kept)


class Intake:
    """Gathers the edits of one add or import, so that they are committed together or not at all."""

    def __init__(self, store: CaseStore) -> None:
        self._store = store
        self._cases = dict(store.cases)
        self._by_key = {key: case.id for case in self._cases.values() for key in _keys(case)}
        self._name_holders = {case.name: case.id for case in self._cases.values()}
        self.edits: dict[str, Edit] = {}

    def add_video(self, video: Video, name: str | None, procedure: str | None) -> Outcome:
        candidate = Case("", checked_name(name or video.parts[0].path.stem), 0, parts=video.parts)
        same = self._same_as(candidate)
        if name is not None:
            # A given name picks out a case that has this video, or one that is waiting for its video.
            named = [case for case in self._cases.values() if case.name == candidate.name]
            fitting = [case for case in named if not case.parts or _content(case) == _content(candidate)]
            if len(fitting) > 1:
                raise ambiguous(candidate.name, fitting)
            same = fitting[0] if fitting else None
        case = same or replace(candidate, id=uuid.uuid4().hex[:12])
        return self._record(case, self._layers(case), video, procedure, is_new=same is None)

    def import_file(self, file: CaseFile, video: Video, into: Case | str | None) -> Outcome:
        """`into` is a case, or the name for a new one."""
        stated = replace(file.case, parts=video.parts)
        if isinstance(into, Case):
            same: Case | None = self._cases[into.id]
        else:
            same = None if into else self._same_as(stated)
        if same and same.parts and stated.parts and _content(same) != _content(stated):
            raise LibraryError(f"the file for {stated.name} names a different video from the one that {same.name} has")
        if same:
            details = ("source", "date", "surgeon", "tags")
            case = replace(same, **{key: getattr(stated, key) or getattr(same, key) for key in details})
        else:
            usable = _is_id(stated.id) and stated.id not in self._cases
            name = checked_name(into if isinstance(into, str) else stated.name)
            case = replace(stated, id=stated.id if usable else uuid.uuid4().hex[:12], name=name, parts=())

        video_us = sum(part.duration_us for part in video.parts or case.parts)
        labelled_us = max((span.end_us for layer in file.layers for span in layer.spans), default=0)
        if video_us and labelled_us > video_us + OVERRUN_US:
            warning = f"the labels of {case.name} run to {clock(labelled_us)}, but its video ends at {clock(video_us)}"
            video = replace(video, warnings=(*video.warnings, warning))
        duration_us = max(video_us, labelled_us, stated.duration_us, same.duration_us if same else 0)
        keys = tuple(dict.fromkeys(case.import_keys + stated.import_keys))
        # A file is known again by its place, and the first of its keys names that place.
        layers = [layer for layer in self._layers(case) if layer.source != stated.import_keys[0]]
        layers += [layer if layer.covered else replace(layer, covered=((0, duration_us),)) for layer in file.layers]
        case = replace(case, duration_us=duration_us, import_keys=keys)
        return self._record(case, layers, video, stated.procedure or None, is_new=same is None)

    def _record(
        self, case: Case, layers: Sequence[Layer], video: Video, procedure: str | None, *, is_new: bool
    ) -> Outcome:
        duration_us = max(case.duration_us, sum(part.duration_us for part in video.parts))
        case = replace(case, parts=video.parts or case.parts, duration_us=duration_us)
        edit = self.edits[case.id] = (
            Edit(case, layers) if procedure is None else with_procedure(case, layers, procedure)
        )
        self._cases[case.id] = edit.case
        self._by_key |= dict.fromkeys(_keys(edit.case), case.id)
        warnings = video.warnings
        if is_new and self._name_holders.setdefault(case.name, case.id) != case.id:
            warnings += (f"another case is also named {case.name}; this one's id is {case.id}",)
        return Outcome(edit.case, is_new, warnings)

    def _layers(self, case: Case) -> Sequence[Layer]:
        if case.id in self.edits:
            return self.edits[case.id].layers or []
        return self._store.layers(case.id) if case.id in self._cases else []

    def _same_as(self, stated: Case) -> Case | None:
        """The case with the same id, video or source file, unless its id or video says it is another operation."""
        if stated.id in self._cases:
            return self._cases[stated.id]
        for key in [_content(stated)] if _is_id(stated.id) else _keys(stated):
            case = self._cases.get(self._by_key.get(key, ""))
            if case and (not case.parts or not stated.parts or _content(case) == _content(stated)):
                return case
        return None


def ambiguous(name: str, cases: Sequence[Case]) -> LibraryError:
    ids = ", ".join(case.id for case in cases)
    return LibraryError(f"the name {name!r} is ambiguous: {len(cases)} cases have it; use one of their ids: {ids}")


def _text(name: str) -> str:
    return name.encode(errors="replace").decode()


def _is_id(text: str) -> bool:
    """Only ids that Scrubline made count. Another tool's "1" says nothing about which operation it is."""
    return bool(re.fullmatch(r"[0-9a-f]{12}", text))


def _content(case: Case) -> str:
    return "+".join(part.content_id for part in case.parts)


def _keys(case: Case) -> list[str]:
    return [key for key in (_content(case), *case.import_keys) if key]
