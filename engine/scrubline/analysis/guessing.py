"""Zero-shot phases, from how much each frame is like each phase's description ("Watch and Learn", section 2.2.1)."""

from __future__ import annotations

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scrubline.analysis.features import STEP_US
from scrubline.analysis.phases import find_labels, label_spans
from scrubline.domain.case import Case
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Origin, OriginKind, Span, Track
from scrubline.jobs.progress import Progress, Report
from scrubline.models.algebra import Floats, Labels, softmax, unit
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import give_way
from scrubline.models.segmenter import Decoding, Prior

if TYPE_CHECKING:
    from scrubline.analysis.footage import Footage
    from scrubline.models.video_language import VideoLanguage

GUESSED = Origin(OriginKind.MODEL, "guessed from the descriptions")
OUT_OF_ORDER = 1e-30
EVIDENCE = 2
"""A frame's likeness to a description is little better than chance, so the listed order has the larger say."""


def guess_phases(
    report: Report, case: Case, procedure: Procedure, cache: Path, trained: Path | None = None
) -> list[Span]:
    """`trained` is a video-language model to use in place of the frame encoder's own text tower."""
    give_way()
    if not find_spec("torch"):
        raise ModelError("this build has no torch, so it cannot guess phases from their descriptions")
    from scrubline.analysis.footage import Footage, open_model

    if not trained:
        open_pack(Role.PROMPTS)  # Its lack is told before the video is read.
    model = open_model(trained) if trained else None
    path = guess(Footage.of(case, cache, report), procedure, model, report)
    return label_spans(Track.PHASES, list(procedure.phases), path, None, STEP_US, case.video_us, GUESSED)


def guess(footage: Footage, procedure: Procedure, model: VideoLanguage | None, report: Report) -> Labels:
    """The number of a phase for each of the footage's times."""
    from scrubline.analysis.footage import around, likeness, phase_sentences

    if model:
        return in_order(likeness(model, footage, around(footage.times_us), phase_sentences(procedure), report))
    report(Progress("Reading the descriptions"))
    return in_order(unit(footage.pooled) @ _embedded(tuple(described_phases(procedure))).T)


def described_phases(procedure: Procedure) -> list[str]:
    return [f"{procedure.name}: {procedure.descriptions.get(phase) or phase}".lower() for phase in procedure.phases]


@lru_cache(1)
def _embedded(sentences: tuple[str, ...]) -> Floats:
    from scrubline.models.networks import embed_prompts

    return embed_prompts(open_pack(Role.PROMPTS).folder, list(sentences))


def in_order(likeness: Floats) -> Labels:
    """Some sentences are like every frame, so each counts against its own mean. Phases are taken to come in turn."""
    steps, phases = likeness.shape
    probabilities = softmax((likeness - likeness.mean(0)) / (likeness.std(0) + 1e-6))
    first, onward = np.log(np.eye(phases)[0] + OUT_OF_ORDER), np.log(np.eye(phases, k=1) + OUT_OF_ORDER)
    usual = np.full(phases, np.log(steps * STEP_US / SECOND / phases))
    decoding = Decoding(Prior(first, first[::-1], onward, usual, np.ones(phases)), np.eye(phases), EVIDENCE)
    return find_labels(decoding, probabilities, np.ones(steps, bool), STEP_US, steps // 1000 + 1)
