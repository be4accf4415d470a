"""`scrubline train curate`: pairs of video and text from narrated teaching videos (docs/video-language.md)."""

from __future__ import annotations

import hashlib
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from scrubline.analysis.narration import Transcriber
from scrubline.domain.case import Part
from scrubline.domain.errors import MediaError
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.procedure import Procedure
from scrubline.domain.speech import Corrector, Said, sentences, spread
from scrubline.formats.fields import write_text
from scrubline.formats.labels import words_in
from scrubline.formats.pairs import PAIRS, Crop, Pair, write_pairs
from scrubline.formats.sidecars import SubtitleFinder
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.curation_pictures import Rule, Watcher, clear_crop, median_filtered
from scrubline.media.container import open_video
from scrubline.media.probe import VideoInfo, content_id, probe
from scrubline.models.packs import Role, open_pack
from scrubline_resources import ROOT

SHORTEST_US = 2 * SECOND

_SOUND_NOTE = re.compile(r"\[[^\[\]]*\]|\u266a")
"""Subtitles note sounds as in `[Music]`, which nobody said."""


@dataclass(frozen=True)
class TitleWords:
    """With no `inside`, any title is let in."""

    inside: Sequence[str]
    outside: Sequence[str]

    @staticmethod
    def usual(packs: Iterable[Procedure]) -> TitleWords:
        shipped = tomllib.loads((ROOT / "title-words.toml").read_text("utf-8"))
        names = [name for pack in packs for name in (pack.name, *pack.also_named, *pack.synonyms)]
        return TitleWords([*shipped["in"], *names], shipped["out"])

    def admit(self, titles: Iterable[str]) -> bool:
        texts = [f" {' '.join(words_in(title))} " for title in titles]

        def holds(phrases: Sequence[str]) -> bool:
            patterns = (re.escape(" ".join(words_in(phrase))) for phrase in phrases if words_in(phrase))
            ends = (phrase.startswith("*") for phrase in phrases if words_in(phrase))
            either = "|".join(("" if end else " ") + pattern for pattern, end in zip(patterns, ends, strict=True))
            return bool(either) and any(re.search(f"(?:{either})s? ", text) for text in texts)

        return (not self.inside or holds(self.inside)) and not holds(self.outside)


class _Judged(BaseModel):
    """What became of each clip of one video: its crop, or the rule that dropped it."""

    clips: list[Crop | Rule]


@dataclass
class Tally:
    videos: Counter[Rule | None] = field(default_factory=Counter)
    clips: Counter[Rule | None] = field(default_factory=Counter)
    time_us: Counter[Rule | None] = field(default_factory=Counter)
    """Each by the rule that dropped them, and under None those that were kept."""
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        rows = [("", "videos", "clips", "time")]
        for rule in (*Rule, None):
            counts = (str(self.videos[rule] or "-"), str(self.clips[rule] or "-"), clock(self.time_us[rule]))
            rows.append((f"dropped: {rule}" if rule else "kept", *counts))
        return "\n".join("{:<28}{:>7}{:>8}{:>11}".format(*row) for row in rows)


class Curation:
    def __init__(
        self, out: Path, words: TitleWords, corrections: Mapping[str, str], report: Report, language: str = ""
    ) -> None:
        self._out, self._words, self._report, self._language = out, words, report, language
        self._corrector, self._subtitles, self._watcher = Corrector(corrections), SubtitleFinder(), Watcher()
        self._seen: set[str] = set()
        self._tally = Tally()

    def run(self, videos: Sequence[Path]) -> Tally:
        """What is slow is kept in `out` for each video, so a second run does only what the first did not."""
        (self._out / "cache").mkdir(parents=True, exist_ok=True)
        pairs = []
        for number, video in enumerate(videos, 1):
            try:
                pairs += self._pairs(video, f"Video {number} of {len(videos)}")
            except MediaError as error:
                self._tally.videos[Rule.UNREADABLE] += 1
                self._tally.warnings.append(f"left out: {error}")
        write_pairs(self._out / PAIRS, pairs)
        return self._tally

    def _pairs(self, video: Path, stage: str) -> list[Pair]:
        tally, info = self._tally, probe(video)
        if str(video.absolute()).encode(errors="replace").decode() != str(video.absolute()):
            raise MediaError(f"the path of {video.name!a} is not valid Unicode; rename the file or its folder")
        if not self._words.admit((video.stem, _stated_title(video))):
            tally.videos[Rule.TITLE] += 1
            tally.time_us[Rule.TITLE] += info.duration_us
            return []
        part = Part(video, content_id(video), info.duration_us)
        if part.content_id in self._seen:
            tally.warnings.append(f"left out: {video.name} is a copy of another video")
            return []
        said = self._said(part, info, stage)
        judged = self._judged(part, info, said, stage)
        self._seen.add(part.content_id)
        tally.videos[None if said else Rule.NO_SPEECH] += 1
        tally.time_us[Rule.NO_SPEECH] += max(0, part.duration_us - sum(one.end_us - one.start_us for one in said))
        pairs = []
        for one, verdict in zip(said, judged, strict=True):
            rule = verdict if isinstance(verdict, Rule) else None
            tally.clips[rule] += 1
            tally.time_us[rule] += one.end_us - one.start_us
            if not isinstance(verdict, Rule):
                pairs.append(Pair(video, *one, verdict))
        return pairs

    def _said(self, part: Part, info: VideoInfo, stage: str) -> list[Said]:
        cues, warnings = self._subtitles.read(part.path, part.duration_us)
        self._tally.warnings += warnings
        if cues or not info.has_audio:
            return sentences(word for cue in cues for word in spread(*cue[:2], _SOUND_NOTE.sub(" ", cue.text)))
        meter = Meter(self._report, f"{stage}: transcribing", part.duration_us, self._transcriber.done_us(part))
        return [one._replace(text=self._corrector(one.text)) for one in self._transcriber.sentences(part, meter.reach)]

    def _judged(self, part: Part, info: VideoInfo, said: Sequence[Said], stage: str) -> list[Crop | Rule]:
        key = hashlib.sha256(repr((part.content_id, [one[:2] for one in said])).encode()).hexdigest()[:32]
        stored = self._out / "cache" / f"{key}.clips.json"
        with suppress(OSError, ValidationError):
            return _Judged.model_validate_json(stored.read_bytes()).clips
        # A clip has the seconds whose middles lie in it.
        clips = [range(*((time_us + SECOND // 2 - 1) // SECOND for time_us in one[:2])) for one in said]
        clips = [
            own if one.end_us - one.start_us >= SHORTEST_US else range(0) for own, one in zip(clips, said, strict=True)
        ]
        wanted = {second + step for clip in clips for second in clip for step in (-1, 0, 1)}
        size, meter = (info.width, info.height), Meter(self._report, f"{stage}: looking", part.duration_us)
        seconds = self._watcher.seconds(part, size, wanted, meter.reach)
        broken = median_filtered(seconds)

        def verdict(clip: range) -> Crop | Rule:
            if not clip:
                return Rule.SHORT
            if rules := Counter(rule for second in clip if (rule := broken[second])):
                return rules.most_common(1)[0][0]
            return clear_crop([box for second in clip for box in seconds[second].text], size) or Rule.TEXT

        judged = _Judged(clips=list(map(verdict, clips)))
        write_text(stored, judged.model_dump_json())
        return judged.clips

    @cached_property
    def _transcriber(self) -> Transcriber:
        return Transcriber(open_pack(Role.SPEECH), self._out / "cache", self._language)


def _stated_title(video: Path) -> str:
    with open_video(video)[0] as container:
        return next((value for key, value in container.metadata.items() if key.lower() == "title"), "")
