"""Working out what adding videos or importing case files would change. Nothing here writes."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scrubline.analysis import ANALYSIS, FULL
from scrubline.domain.case import MAX_DURATION_US, Analysis, Case, Part, View
from scrubline.domain.errors import LibraryError, MediaError
from scrubline.domain.identity import neutral_name
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.returning import is_stripped_from, news
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, Span, Track, fold
from scrubline.formats.case_file import CaseFile
from scrubline.library.proposals import Channel, Proposal, Recorded
from scrubline.library.recorder_names import read_name
from scrubline.media.container import file_size
from scrubline.media.probe import content_id, probe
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
    views: tuple[View, ...] = ()
    subtitles: tuple[Layer, ...] = ()


def is_text(path: Path) -> bool:
    """The library stores paths as Unicode, which a name in an old encoding is not."""
    return str(path) == _text(str(path))


def read_file(path: Path) -> Recorded:
    if not is_text(place := path.resolve()):
        raise MediaError(f"the path {_text(str(path))} is not valid Unicode; rename the file or its folder")
    info = probe(path)
    part = Part(place, content_id(path), info.duration_us, file_size(path))
    return Recorded(part, info, read_name(path.parent.resolve() / path.name), path.stat().st_mtime)


def video_of(proposal: Proposal) -> Video:
    if proposal.channels[0].duration_us > MAX_DURATION_US:
        hours = MAX_DURATION_US // SECOND // 3600
        raise MediaError(f"{proposal.parts[0].path.name}: a case can last at most {hours} hours")
    return Video(proposal.parts, tuple(filter(None, (file.info.warning for file in proposal.files))), proposal.views)


def with_subtitles(videos: Sequence[Video]) -> list[Video]:
    """With those beside or inside each part, as an import that covers the whole part."""
    from scrubline.formats.sidecars import SubtitleFinder

    finder, origin, found = SubtitleFinder(), Origin(OriginKind.IMPORT), []
    for video in videos:
        layers, warnings, start_us = [], list(video.warnings), 0
        for part in video.parts:
            cues, problems = finder.read(part.path, part.duration_us)
            spans = (Span(Track.TRANSCRIPT, start_us + a, start_us + b, Entry(text), origin) for a, b, text in cues)
            if cues:
                covered = ((start_us, start_us + part.duration_us),)
                layers.append(Layer(Track.TRANSCRIPT, origin, covered, tuple(spans), f"subtitles at {start_us}"))
            warnings += problems
            start_us += part.duration_us
        found.append(replace(video, warnings=tuple(warnings), subtitles=tuple(layers)))
    return found


def read_video(paths: Sequence[Path]) -> Video:
    return video_of(Proposal("", (Channel("", tuple(map(read_file, paths))),)))


def read_linked_video(file: CaseFile) -> Video:
    """A case file's labels are worth having even where its video is not at hand."""
    lost = [path for path in file.videos if not os.path.exists(path)]  # noqa: PTH110  (it never raises)
    if lost or not file.videos:
        return Video((), tuple(f"the video {path} is missing, so only the labels were imported" for path in lost))
    main = read_video(file.videos)
    warnings, views = list(main.warnings), []
    for view in file.views:
        try:
            video = read_video(view.videos)
        except MediaError as error:
            warnings.append(f"the view {view.name} was left out: {error}")
        else:
            warnings += video.warnings
            views.append(View(checked_name(view.name), video.parts, view.offset_us))
    return Video(main.parts, tuple(warnings), tuple(views))


def checked_name(name: str) -> str:
    tidy = " ".join(_text(name).split())
    if not tidy or len(tidy) > LONGEST_NAME:
        raise LibraryError(f"a name needs between 1 and {LONGEST_NAME} characters")
    return tidy


def with_procedure(case: Case, layers: Sequence[Layer], procedure: str, packs: Sequence[Procedure]) -> Edit:
    """What a model found under another procedure is dropped. Labels stay."""
    procedure = checked_name(procedure) if procedure.strip() else ""
    old, new = (find_procedure(name, packs) for name in (case.procedure, procedure))
    case = replace(case, procedure=new.name if fold(procedure) in new.synonyms else procedure)
    if old.name == new.name:
        return Edit(case, layers)
    kept = [layer for layer in layers if layer.source not in (ANALYSIS, FULL)]
    return Edit(replace(case, analysis=Analysis.NOT_RUN, suggested_procedure=""), kept)


class Intake:
    """Gathers the edits of one add or import, so that they are committed together or not at all."""

    def __init__(self, store: CaseStore, packs: Sequence[Procedure]) -> None:
        self._store, self._packs = store, packs
        self._cases = dict(store.cases)
        self._by_key = {key: case.id for case in self._cases.values() for key in _keys(case)}
        self._by_file = {part.content_id: case.id for case in self._cases.values() for part in case.all_parts}
        self._name_holders = {case.name: case.id for case in self._cases.values()}
        self.edits: dict[str, Edit] = {}

    def add_video(self, video: Video, name: str | None, procedure: str | None) -> Outcome:
        candidate = Case("", checked_name(name or video.parts[0].path.stem), 0, parts=video.parts)
        same = self._same_as(candidate)
        if name is None and not same and (holder := self._by_file.get(video.parts[0].content_id)):
            # The file is one of the parts or views of a case.
            same, video = self._cases[holder], replace(video, parts=(), subtitles=())
        if name is not None:
            # A given name picks out a case that has this video, or one that is waiting for its video.
            named = [case for case in self._cases.values() if case.name == candidate.name]
            fitting = [case for case in named if not case.parts or _content(case) == _content(candidate)]
            if len(fitting) > 1:
                raise ambiguous(candidate.name, fitting)
            same = fitting[0] if fitting else None
        case = same or replace(candidate, id=uuid.uuid4().hex[:12])
        return self._record(case, self._layers(case), video, procedure, is_new=same is None)

    def add_proposal(self, proposal: Proposal, video: Video, procedure: str | None) -> Outcome:
        """Its name may be no more than a folder's, so only its content can pick out an existing case."""
        candidate = Case(uuid.uuid4().hex[:12], checked_name(proposal.name), 0, parts=video.parts)
        same = self._cases.get(self._by_key.get(_content(candidate), ""))
        case = same or candidate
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
        returning = same is not None and stated.name == neutral_name(same)
        if same and returning:
            if is_stripped_from(stated.procedure, same.procedure):
                stated = replace(stated, procedure="")
            if is_stripped_from(stated.source, same.source):
                stated = replace(stated, source="")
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
        brought = [layer if layer.covered else replace(layer, covered=((0, duration_us),)) for layer in file.layers]
        layers += news(brought, layers, self._layers(case)) if returning else brought
        case = replace(case, duration_us=duration_us, import_keys=keys)
        return self._record(case, layers, video, stated.procedure or None, is_new=same is None)

    def drop_unchanged(self) -> None:
        """Adding a video again should not cost a step of undo."""
        self.edits = {
            key: edit
            for key, edit in self.edits.items()
            if edit.case != self._store.cases.get(key) or list(edit.layers or ()) != self._store.layers(key)
        }

    def _record(
        self, case: Case, layers: Sequence[Layer], video: Video, procedure: str | None, *, is_new: bool
    ) -> Outcome:
        duration_us = max(case.duration_us, sum(part.duration_us for part in video.parts))
        case = replace(case, parts=video.parts or case.parts, views=video.views or case.views, duration_us=duration_us)
        if fresh := {layer.source: layer for layer in video.subtitles if layer not in layers}:
            # They go first, so that a transcript that was imported on purpose wins over them.
            layers = [*fresh.values(), *(layer for layer in layers if layer.source not in fresh)]
        edit = self.edits[case.id] = (
            Edit(case, layers) if procedure is None else with_procedure(case, layers, procedure, self._packs)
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
