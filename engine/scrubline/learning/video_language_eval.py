"""`scrubline eval video-language`: zero-shot phases, and LoRA against full fine-tuning, on left-out videos."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np

from scrubline.analysis.footage import around, descriptions, likeness, phase_sentences
from scrubline.analysis.guessing import described_phases
from scrubline.domain.errors import FormatError
from scrubline.jobs.progress import Report
from scrubline.learning.examples import folds
from scrubline.learning.video_language import fit, new_model
from scrubline.learning.video_language_data import Source, from_public, without
from scrubline.models.algebra import Floats, unit
from scrubline.models.networks import embed_prompts
from scrubline.models.packs import Role, open_pack
from scrubline.models.video_language import VideoLanguage
from scrubline.models.video_language_pack import SIZES, whole_words

CAPTIONED_CLIPS = 60
_ADAPTING_SHARE = 4


def caption_score(source: Source, model: VideoLanguage | str) -> float:
    """The F1 of a caption's words against those of the labels' sentence. A string is given for every clip."""
    clips = source.clips[:: len(source.clips) // CAPTIONED_CLIPS + 1]
    windows = [clip.window for clip in clips]
    written = [model] * len(clips) if isinstance(model, str) else descriptions(model, source.footage, windows)
    pairs = [(whole_words(text), whole_words(clip.texts[0])) for text, clip in zip(written, clips, strict=True)]
    return float(np.mean([2 * len(mine & true) / (len(mine) + len(true)) for mine, true in pairs]))


def commonest_caption(sources: Sequence[Source]) -> str:
    return Counter(clip.texts[0] for source in sources for clip in source.clips).most_common(1)[0][0]


def evaluate(report: Report, data: Path, steps: int | None) -> Iterator[str]:
    """Lines of Markdown tables. Every phase is judged from one frame, with no order or duration."""
    sources, config = list(from_public(data, report)), SIZES["small"]
    whole = [source for source in sources if source.is_fair_test]
    stills, steps = without(sources, whole), steps or config.steps
    if len(whole) < 2 or len(stills) < 2 or not (procedure := whole[0].procedure):
        raise FormatError(f"{data} needs two or more whole videos, and the frames of two or more others")
    named, described = phase_sentences(procedure), described_phases(procedure)
    table: dict[str, dict[str, float]] = defaultdict(dict)

    def trained_on(own: Sequence[Source]) -> VideoLanguage:
        fit(report, model := new_model(config, own), own, steps)
        return model

    def accuracy(model: VideoLanguage, source: Source, texts: Sequence[str] = named) -> float:
        return _right(likeness(model, source.footage, around(source.footage.times_us, 0), texts), source)

    prompts = np.split(embed_prompts(open_pack(Role.PROMPTS).folder, [one.lower() for one in named + described]), 2)
    for source in whole:
        for wording, vectors in zip(("class sentences", "descriptions"), prompts, strict=True):
            own = unit(source.footage.pooled) @ vectors.T
            table[f"Untuned SigLIP 2, {wording}"][source.name] = _right(own, source)
            evened = (own - own.mean(0)) / own.std(0)
            table[f"Untuned SigLIP 2, {wording}, each against its mean"][source.name] = _right(evened, source)
    best = max(_mean(row) for row in table.values())

    old_tests = stills[:: len(stills) // 2 + 1]
    first = trained_on(without(stills, old_tests))
    adapted: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    for tests in folds(whole, 2):
        model, commonest = trained_on(others := without(sources, tests)), commonest_caption(others)
        usual = np.bincount(np.concatenate([source.phases for source in others])).argmax()
        for source in tests:
            table["The commonest phase"][source.name] = float(np.mean(source.phases == usual))
            table["Trained, class sentences"][source.name] = accuracy(model, source)
            table["Trained, descriptions that it never read"][source.name] = accuracy(model, source, described)
            table["Trained on the other sources only, class sentences"][source.name] = accuracy(first, source)
            table["Caption word F1, the commonest sentence"][source.name] = caption_score(source, commonest)
            table["Caption word F1, trained"][source.name] = caption_score(source, model)
        for way, lora in (("Not adapted", None), ("LoRA", True), ("Full fine-tuning", False)):
            model, new = deepcopy(first), without(whole, tests)
            count = 0 if lora is None else fit(report, model, new, steps // _ADAPTING_SHARE + 1, lora=lora)
            on_new, on_old = (float(np.mean([accuracy(model, one) for one in own])) for own in (tests, old_tests))
            adapted[way].append((on_new, on_old, count))

    yield from _head("Left-out video, %", *(source.name for source in whole), "Mean")
    for title, row in table.items():
        yield _row(title, *(f"{100 * score:.1f}" for score in (*(row[one.name] for one in whole), _mean(row))))
    yield ""
    yield f"Trained is {_mean(table['Trained, class sentences']) / best:.2f} times the best of untuned SigLIP 2."
    yield "The phases' names, and the class sentences themselves, are among the training sentences."
    yield ""
    yield from _head("Adapting to whole videos", "New data, %", "Old data, %", "Forgotten", "Trained parameters")
    before = np.mean(adapted["Not adapted"], 0)[1]
    for way, results in adapted.items():
        on_new, on_old, count = np.mean(results, 0)
        yield _row(way, *(f"{100 * one:.1f}" for one in (on_new, on_old, before - on_old)), f"{count:,.0f}")


def _right(scores: Floats, source: Source) -> float:
    return float(np.mean(scores.argmax(1) == source.phases))


def _mean(row: dict[str, float]) -> float:
    return sum(row.values()) / len(row)


def _head(*titles: str) -> list[str]:
    return [_row(*titles), _row(*["---"] * len(titles))]


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
