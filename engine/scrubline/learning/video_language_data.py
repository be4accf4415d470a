"""What the video-language model learns from: labelled cases, curated pairs and the public data, all as sentences."""

from __future__ import annotations

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scrubline.analysis.features import load_features, save_features
from scrubline.analysis.footage import Footage, around, spread
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import Range, clock
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Track, spans_of
from scrubline.domain.teaching import LabelledCase
from scrubline.formats.case_file import read_case_file
from scrubline.formats.pairs import Pair
from scrubline.jobs.progress import Meter, Report
from scrubline.jobs.writing import private_cache
from scrubline.learning.labels import grid_of
from scrubline.learning.loop import fingerprint
from scrubline.learning.starter import StarterRecipe
from scrubline.media.probe import content_id, probe
from scrubline.models.algebra import Labels
from scrubline.models.frames import FrameEncoder
from scrubline.models.packs import Role, open_pack
from scrubline.models.video_language_pack import Config, sentence, summarise
from scrubline_resources import STARTER_PACK


class Clip(NamedTuple):
    footage: Footage
    window: Range
    texts: tuple[str, ...]
    """All true of it. The first is its caption."""


@dataclass(frozen=True)
class Source:
    """One operation, or one narrated video."""

    name: str
    keys: frozenset[str]
    """The content ids of its video files."""
    clips: list[Clip]
    procedure: Procedure | None = None
    phases: Labels = field(default_factory=lambda: np.zeros(0, int))
    """At each of its footage's times, a number among the procedure's phases, or `UNKNOWN`."""
    is_fair_test: bool = False
    """It is a whole recording, with phases throughout."""
    credit: str = ""
    licence: str = ""

    @property
    def footage(self) -> Footage:
        return self.clips[0].footage


def sentences(procedure: Procedure, phase: str, entries: Iterable[Entry]) -> tuple[str, ...]:
    """Section 2.4: labels projected into language, the most telling first."""
    texts, names = [], {"phase": phase, "procedure": procedure.name}
    for entry in sorted(entries, key=lambda entry: (procedure.is_background(entry), not entry.action, entry)):
        if entry.action:
            texts.append(sentence("action_on_object" if entry.object else "action", **entry._asdict()))
        texts.append(sentence("instrument_in_phase" if phase else "instrument", subject=entry.subject, **names))
    return tuple(dict.fromkeys(texts + [sentence("phase", **names)] * bool(phase)))


def from_case(own: LabelledCase, procedure: Procedure, cache: Path, report: Report) -> Source:
    footage, spans = Footage.of(own.case, cache, report), spans_of(own.layers)
    times = footage.times_us
    named = [(span.range, span.entry.label) for span in spans if span.track == Track.PHASES]
    labels = list(dict.fromkeys([*procedure.phases, *(label for _, label in named)]))
    phases = grid_of(named, labels, times)
    entries: dict[int, set[Entry]] = defaultdict(set)
    for span in (span for span in spans if span.track == Track.ACTIONS):
        for step in range(*np.searchsorted(times, span.range)):
            entries[step].add(span.entry)
    texts = (sentences(procedure, [*labels, ""][phase], entries[step]) for step, phase in enumerate(phases))
    clips = [Clip(footage, window, said) for window, said in zip(around(times), texts, strict=True) if said]
    keys = frozenset(part.content_id for part in own.case.parts)
    return Source(own.case.id, keys, clips, procedure, phases, own.is_fair_test(Track.PHASES))


def from_public(data: Path, report: Report) -> Iterator[Source]:
    recipe = StarterRecipe(data, private_cache("starter"), report)
    terms = tomllib.loads((STARTER_PACK / "training.toml").read_text("utf-8"))
    files = {file.case.name: file.videos for file in map(read_case_file, (data / "footage").glob("*.json"))}
    for video in recipe.videos:
        videos = [_video(path) for path in files.get(video.name, ())]
        footage, clips = Footage(video.times_us, summarise(video.features), videos), []
        for step, window in enumerate(around(video.times_us)):
            frame = video.frames.get(step)
            entries = (frame.entries or [Entry(subject=name) for name in frame.instruments]) if frame else ()
            acting = [entry for entry in entries if entry.subject]
            clips.append(Clip(footage, window, sentences(recipe.procedure, recipe.phases[video.phases[step]], acting)))
        keys = frozenset(key for *_, key in videos)
        source = Source(video.name, keys, clips, recipe.procedure, video.phases, video.is_whole)
        yield replace(source, credit=terms["credit"], licence=terms["licence"])


def from_pairs(pairs: Sequence[Pair], config: Config, cache: Path, report: Report) -> list[Source]:
    """Each pair has a crop of its own, so its frames are encoded, and stored, apart from any case's."""
    encoder, meter = FrameEncoder(open_pack(Role.FRAMES)), Meter(report, "Reading the pairs", len(pairs))
    videos = {path: _video(path) for path in dict.fromkeys(pair.video for pair in pairs)}
    clips = defaultdict(list)
    for done, pair in enumerate(pairs, 1):
        window, key = (pair.start_us, pair.end_us), videos[pair.video][2]
        if pair.start_us >= videos[pair.video][1]:
            raise FormatError(f"a pair starts at {clock(pair.start_us)}, after the end of {pair.video.name}")
        footage = Footage(spread(window, config.frames), np.zeros((0, 0)), [videos[pair.video]], pair.crop)
        if not config.side:
            path = cache / key / "pairs" / f"{fingerprint(encoder.key, window, pair.crop, config.frames)[:24]}.npz"
            if (features := load_features(path)) is None:
                path.parent.mkdir(parents=True, exist_ok=True)
                save_features(path, features := encoder.encode(footage.pictures(window, config.frames)))
            footage = replace(footage, rows=summarise(features))
        clips[key].append(Clip(footage, window, (pair.text,)))
        meter.reach(done)
    return [Source(key, frozenset([key]), own) for key, own in clips.items()]


def without(sources: Sequence[Source], left_out: Sequence[Source]) -> list[Source]:
    """One video may have come twice: as a case, in the public data, or narrated."""
    names, keys = {one.name for one in left_out}, {key for one in left_out for key in one.keys}
    return list(compress(sources, (one.name not in names and not one.keys & keys for one in sources)))


def _video(path: Path) -> tuple[Path, int, str]:
    return path, probe(path).duration_us, content_id(path)
