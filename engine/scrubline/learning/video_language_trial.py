"""Training a library's video-language model, and testing it on cases that it has not seen. It runs in a worker."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from scrubline.analysis.footage import open_model
from scrubline.analysis.guessing import guess
from scrubline.domain.errors import LibraryError, MediaError
from scrubline.domain.procedure import Procedure
from scrubline.domain.teaching import LEAST_CASES, LabelledCase
from scrubline.domain.video_language import Finding, Outcome, Request, Use
from scrubline.formats.pairs import read_pairs
from scrubline.jobs.progress import Progress, Report
from scrubline.learning.adoption import judge
from scrubline.learning.examples import FOLDS, UNKNOWN
from scrubline.learning.labels import in_one_spelling
from scrubline.learning.video_language import fit, new_model, save
from scrubline.learning.video_language_data import Source, from_case, from_pairs, from_public, without
from scrubline.learning.video_language_eval import caption_score, commonest_caption
from scrubline.models.video_language import VideoLanguage
from scrubline.models.video_language_pack import SIZES, Config

Serving = Mapping[tuple[str, Use], Path]
"""The pack in use, by procedure and use."""


def train_and_test(
    report: Report,
    request: Request,
    cases: Sequence[tuple[Procedure, Sequence[LabelledCase]]],
    serving: Serving,
    base: Path | None,
    cache: Path,
    out: Path,
) -> Outcome:
    config, notes = Config.of(base) if base else SIZES[request.size], []
    pairs = [pair for path in request.pairs for pair in read_pairs(path)]
    own = []
    for procedure, labelled in cases:
        for one in in_one_spelling(labelled, procedure):
            try:
                own.append(from_case(one, procedure, cache, report))
            except MediaError as error:
                notes.append(f"{one.case.name} is left out: {error}")
    own = [source for source in own if source.clips]
    public = from_public(request.data, report) if request.data else ()
    others = [source for source in public if source.footage.videos or not config.side]
    seen = {key for pack in (*serving.values(), *filter(None, [base])) for key in Config.of(pack).seen}
    tests = _held_out([*own, *others], seen)
    narrated = from_pairs(pairs, config, cache, report) if pairs else []
    offered = [*(own if request.cases else ()), *others, *narrated]
    if not (sources := without(offered, tests)):
        raise LibraryError(
            f"there is nothing to learn from once {LEAST_CASES} labelled cases with video are kept for the test; "
            "label more, or give curated pairs or the public data"
        )
    report(Progress("Loading the models"))
    model = open_model(base) if base else new_model(config, sources, request.text_weights, request.video_weights)
    fit(report, model, sources, request.steps, out.with_suffix(".checkpoint"), lora=bool(base))
    save(model, out)
    report(Progress("Testing on held-out cases"))
    findings = tuple(_findings(report, model, tests, sources, serving))
    if not findings:
        notes.append(
            f"No procedure has {LEAST_CASES} unseen cases with phases throughout to test it on, "
            "so it neither guesses phases nor writes captions."
        )
    return Outcome("paper" if config.side else "small", len(sources), findings, tuple(notes))


def _held_out(sources: Sequence[Source], seen: set[str]) -> list[Source]:
    """Of each procedure a quarter, or two, that no rival has learned from. The library's own come first."""
    by_procedure: dict[str, list[Source]] = {}
    for source in sources:
        if source.procedure and source.is_fair_test and not source.keys & seen:
            own = by_procedure.setdefault(source.procedure.name, [])
            own += without([source], own)
    enough = (own for own in by_procedure.values() if len(own) >= LEAST_CASES)
    return [source for own in enough for source in own[: max(LEAST_CASES, len(own) // FOLDS)]]


def _findings(
    report: Report, model: VideoLanguage, tests: Sequence[Source], sources: Sequence[Source], serving: Serving
) -> Iterator[Finding]:
    def score(use: Use, source: Source, procedure: Procedure, by: VideoLanguage | None) -> float:
        if use == Use.CAPTIONS:
            alike = [one for one in sources if one.procedure and one.procedure.name == procedure.name]
            return caption_score(source, by or commonest_caption(alike or sources))
        right = guess(source.footage, procedure, by, report) == source.phases
        return float(right[source.phases != UNKNOWN].mean())

    for name, procedure in {one.procedure.name: one.procedure for one in tests if one.procedure}.items():
        own = [one for one in tests if one.procedure and one.procedure.name == name]
        for use, plain in ((Use.PHASES, "the guess from descriptions"), (Use.CAPTIONS, "the commonest sentence")):
            if use == Use.PHASES and len(procedure.phases) < 2:
                continue
            rivals: dict[str, VideoLanguage | None] = {plain: None}
            if present := serving.get((name, use)):
                rivals["the present model"] = open_model(present)
            new = [score(use, one, procedure, model) for one in own]
            scores = {title: [score(use, one, procedure, by) for one in own] for title, by in rivals.items()}
            means = {title: float(np.mean(theirs)) for title, theirs in scores.items()}
            yield Finding(name, use, *judge(new, scores), len(own), float(np.mean(new)), means)
