"""Working out what importing other tools' labels would change. Nothing here writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, LibraryError, MediaError
from scrubline.domain.identity import neutral_name
from scrubline.domain.intervals import SECOND, Range, clock
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.returning import is_stripped_from
from scrubline.domain.spans import Layer, Origin, OriginKind, Span, Track, fold, resolve, spans_of
from scrubline.formats.case_file import CaseFile, import_key, read_case_file
from scrubline.formats.fitting import Spelling, layers_of, overlap_among
from scrubline.formats.label_files import CASE_FILE, COMPANION, open_labels, read_labels
from scrubline.formats.labels import Labels, NeedsFrameRate, Source, in_milliseconds, stem_of
from scrubline.jobs.progress import Meter, Report
from scrubline.library.folders import walk
from scrubline.library.import_preview import ImportPreview, Incoming
from scrubline.library.intake import LONGEST_NAME, Intake, Outcome, Video, read_linked_video, read_video
from scrubline.media.probe import VIDEO_SUFFIXES

_NO_VIDEO = Video((), ())
_NEUTRAL = neutral_name(Case("", "", 0))
_LATEST_START_US = 6 * 3600 * SECOND


@dataclass(frozen=True)
class Arrival:
    """One case of one file."""

    source: Source
    format: str
    content: Labels | CaseFile
    video: Video
    content_key: str = ""


def read_files(
    paths: Sequence[Path], case_name: str | None, fps: float | None, report: Report
) -> tuple[list[Arrival], ImportPreview]:
    """With `case_name`, a file of several cases gives only the one of that name. The preview has no cases yet."""
    meter, arrivals, companions = Meter(report, "Reading", len(paths)), [], []
    sources, question = [Source(path, fps) for path in paths], ""
    videos_in = cache(_videos_in)
    for done, source in enumerate(sources, 1):
        opened, path = open_labels(source.path), source.path
        if opened.format is CASE_FILE:
            file = read_case_file(path)
            arrivals.append(Arrival(source, CASE_FILE.title, file, read_linked_video(file)))
        elif opened.format is COMPANION:
            companions.append(path)
        else:
            try:
                cases = _chosen(read_labels(opened, source), case_name, path)
            except NeedsFrameRate as error:
                cases, question = [], question or str(error)
            beside = {} if case_name is not None else videos_in(path.parent)
            key = import_key(path.name, opened.digest)
            for labels, video in zip(cases, _videos(cases, path, beside), strict=True):
                arrivals.append(Arrival(source, opened.format.title, labels, video, key))
        meter.reach(done)
    for path in companions:
        if not any(other.parent == path.parent and other not in companions for other in paths):
            raise FormatError(f"{path.name} only describes the annotations beside it; import those")
    open_rates = [source.fps for source in sources if source.takes_fps]
    return arrivals, ImportPreview((), bool(open_rates), next(filter(None, open_rates), None), question)


class LabelIntake(Intake):
    def import_all(self, arrivals: Sequence[Arrival], into: Case | str | None, track: Track | None) -> list[Incoming]:
        """`into` is a case, or the name for a new one."""
        incoming = []
        for one in arrivals:
            if isinstance(one.content, CaseFile):
                outcome, layers = self.import_file(one.content, one.video, into), one.content.layers
            else:
                outcome, layers = self._import_labels(one, one.content, into, track)
            is_open = isinstance(one.content, Labels) and not all(mark.track for mark in one.content.marks)
            incoming.append(Incoming(one.source.path, one.format, outcome, tuple(spans_of(layers)), is_open))
            into = into and outcome.case
        return incoming

    def _import_labels(
        self, arrival: Arrival, labels: Labels, into: Case | str | None, track: Track | None
    ) -> tuple[Outcome, tuple[Layer, ...]]:
        path, video = arrival.source.path, arrival.video
        keys = [import_key(path.resolve(), labels.name), import_key(arrival.content_key, labels.name)]
        keys += [import_key(labels.family, labels.name)] if labels.family else []
        own_id = labels.name.removeprefix(_NEUTRAL) if labels.name.startswith(_NEUTRAL) else ""
        name = (labels.name or _stem(path))[:LONGEST_NAME]
        if own_id in self._cases and self._cases[own_id].parts:
            video = _NO_VIDEO  # What lies beside an export is more likely a clip saved with it.
        stated = Case(own_id, name, 0, parts=video.parts, import_keys=tuple(keys))
        holder = self._cases.get(self._by_file.get(video.parts[0].content_id, "")) if video.parts else None
        if holder:
            labels, video, into = _shifted(labels, _start_of(video, holder)), _NO_VIDEO, holder
        same = self._cases[into.id] if isinstance(into, Case) else None if into else self._same_as(stated)

        warnings, arrival.source.warnings = arrival.source.warnings, []  # Said once for a file of many cases.
        warnings += [f"{labels.name}: " * bool(labels.name) + warning for warning in labels.warnings]
        procedure = (same and same.procedure) or labels.procedure
        pack = find_procedure(procedure, self._packs)
        if labels.procedure and not own_id and find_procedure(labels.procedure, self._packs).name != pack.name:
            warnings.append(f"its labels are for {labels.procedure}, but the case is {procedure}")
        spelling = Spelling.closest(labels.marks, [pack] if procedure else [Procedure(""), *self._packs])
        layers = layers_of(labels, spelling, Origin(OriginKind.IMPORT, labels.source or path.name), keys[0], track)
        warnings += _doubts(layers)
        others = [layer for layer in self._layers(same) if layer.source != keys[0]] if same else []
        new = _without_echoes(layers, others) if any(mark.origin for mark in labels.marks) else layers
        warnings += _overruled(new, others)

        known = same or stated  # What a case already says of itself stays.
        stated = replace(
            stated,
            duration_us=max([labels.duration_us, *(layer.covered[-1][1] for layer in layers)]),
            procedure="" if known.procedure else labels.procedure,
            source="" if known.source else labels.source,
            date="" if known.date else labels.date,
            surgeon="" if known.surgeon else labels.surgeon,
        )
        video = replace(video, warnings=(*video.warnings, *(f"{path.name}: {warning}" for warning in warnings)))
        return self.import_file(CaseFile(stated, (), tuple(new)), video, same or into), tuple(layers)


def _chosen(cases: list[Labels], case_name: str | None, path: Path) -> list[Labels]:
    if case_name is None or len(cases) == 1:
        return cases
    if named := [labels for labels in cases if fold(labels.name) == fold(case_name)]:
        return named[:1]
    names = ", ".join(labels.name for labels in cases[:3]) + ", …" * (len(cases) > 3)
    raise LibraryError(f"{path.name} holds {len(cases)} cases ({names}); name one of those, or none to import them all")


def _stem(path: Path) -> str:
    """Labels are often saved as the video's whole name with another suffix after it."""
    inner = Path(path.stem)
    return inner.stem if inner.suffix.lower() in VIDEO_SUFFIXES else path.stem


def _videos_in(folder: Path) -> dict[str, Path]:
    """By stem. One that two videos have picks out neither."""
    videos = [path for path in walk(folder, 0) if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()]
    counts = Counter(path.stem.casefold() for path in videos)
    return {path.stem.casefold(): path for path in videos if counts[path.stem.casefold()] == 1}


def _videos(cases: Sequence[Labels], path: Path, beside: dict[str, Path]) -> list[Video]:
    """For each case, the video beside the file that is named as it is. Cases that would share one get none."""
    language = Path(path.stem).suffix  # As in operation.en.srt.
    own = [_stem(path), *[Path(path.stem).stem] * (len(language) == 3 and language[1:].isalpha())] * (len(cases) == 1)
    stems = [[stem.casefold() for stem in (*own, stem_of(one.video), one.name, stem_of(one.name))] for one in cases]
    found = [next((beside[stem] for stem in some if stem in beside), None) for some in stems]
    counts = Counter(found)
    return [_read(video) if video and counts[video] == 1 else _NO_VIDEO for video in found]


def _read(video: Path) -> Video:
    try:
        return read_video([video])
    except MediaError as error:
        return Video((), (f"only the labels were imported: {error}",))


def _start_of(video: Video, holder: Case) -> int:
    """The case time at which one of its parts, or a part of one of its views, begins."""
    channels = [(holder, 0), *((replace(holder, parts=view.parts), view.offset_us) for view in holder.views)]
    starts = ((part, offset + start) for channel, offset in channels for part, start in channel.part_starts)
    return next(start for part, start in starts if part.content_id == video.parts[0].content_id)


def _shifted(labels: Labels, by_us: int) -> Labels:
    def moved(times: Range) -> Range:
        return max(0, times[0] + by_us), times[1] + by_us

    kept = [(mark, moved(mark[:2])) for mark in labels.marks if mark.end_us + by_us > 0]
    if len(kept) < len(labels.marks):
        raise LibraryError("some of the labels lie before the start of the case that has their video")
    covers = {key: [moved(one) for one in own if one[1] + by_us > 0] for key, own in labels.covers.items()}
    marks = [mark._replace(start_us=start, end_us=end) for mark, (start, end) in kept]
    return replace(labels, marks=marks, covers={key: own for key, own in covers.items() if own})


def _doubts(layers: Sequence[Layer]) -> list[str]:
    doubts = [
        f"some of its {track} overlap"
        for track in (Track.PHASES, Track.STEPS)
        if overlap_among(span.range for span in spans_of(layers, track))
    ]
    if (first_us := min(layer.covered[0][0] for layer in layers)) > _LATEST_START_US:
        doubts.append(f"its first label is at {clock(first_us)}; times must count from the video's start, not midnight")
    return doubts


def _without_echoes(layers: Sequence[Layer], own: Sequence[Layer]) -> list[Layer]:
    """An export that comes back unchanged on a track must not stand in for the fuller labels that it was made from."""

    def said(span: Span) -> tuple[Track, Range, OriginKind]:
        return span.track, in_milliseconds(span.range), span.origin.kind

    shown: dict[tuple[Track, Range, OriginKind], list[Span]] = {}
    for span in spans_of(resolve(own)):
        shown.setdefault(said(span), []).append(span)

    def is_echo(span: Span) -> bool:
        return any(all(map(is_stripped_from, span.entry, one.entry)) for one in shown.get(said(span), []))

    return [layer for layer in layers if not all(map(is_echo, layer.spans))]


def _overruled(layers: Sequence[Layer], own: Sequence[Layer]) -> list[str]:
    if not (people := [layer for layer in own if layer.origin.kind == OriginKind.PERSON]):
        return []
    hidden = set(spans_of(layers)).difference(spans_of(resolve([*layers, *people])))
    tracks = sorted({span.track for span in hidden})
    return [f"where a person has labelled the {track} in Scrubline, those labels stay" for track in tracks]
