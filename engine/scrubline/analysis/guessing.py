"""Zero-shot phases, from how much each frame is like each phase's description ("Watch and Learn", section 2.2.1)."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from scrubline.analysis.features import STEP_US, CaseFeatures
from scrubline.analysis.phases import find_labels, label_spans
from scrubline.domain.case import Case
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Origin, OriginKind, Span, Track
from scrubline.jobs.progress import Meter, Progress, Report
from scrubline.models.algebra import Floats, Labels, softmax, unit
from scrubline.models.frames import FrameEncoder
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import give_way
from scrubline.models.segmenter import Decoding, Prior

GUESSED = Origin(OriginKind.MODEL, "guessed from the descriptions")
OUT_OF_ORDER = 1e-30
EVIDENCE = 2
"""A frame's likeness to a description is little better than chance, so the listed order has the larger say."""


def guess_phases(report: Report, case: Case, procedure: Procedure, cache: Path) -> list[Span]:
    give_way()
    folder = open_pack(Role.PROMPTS).folder
    if not find_spec("torch"):
        raise ModelError("this build has no torch, so it cannot guess phases from their descriptions")
    source = CaseFeatures(case, FrameEncoder(open_pack(Role.FRAMES)), cache)
    meter, looks = Meter(report, "Analysing", source.frames, source.cached_frames()), []
    for features, _ in source.chunks():
        looks.append(features.pooled)
        meter.reach(sum(map(len, looks)))
    report(Progress("Reading the descriptions"))
    from scrubline.models.networks import embed_prompts

    sentences = [
        f"{procedure.name}: {procedure.descriptions.get(phase) or phase}".lower() for phase in procedure.phases
    ]
    path = in_order(unit(np.concatenate(looks)[source.rows]) @ embed_prompts(folder, sentences).T)
    return label_spans(Track.PHASES, list(procedure.phases), path, None, STEP_US, source.end_us, GUESSED)


def in_order(likeness: Floats) -> Labels:
    """Some sentences are like every frame, so each counts against its own mean. Phases are taken to come in turn."""
    steps, phases = likeness.shape
    probabilities = softmax((likeness - likeness.mean(0)) / (likeness.std(0) + 1e-6))
    first, onward = np.log(np.eye(phases)[0] + OUT_OF_ORDER), np.log(np.eye(phases, k=1) + OUT_OF_ORDER)
    usual = np.full(phases, np.log(steps * STEP_US / SECOND / phases))
    decoding = Decoding(Prior(first, first[::-1], onward, usual, np.ones(phases)), np.eye(phases), EVIDENCE)
    return find_labels(decoding, probabilities, np.ones(steps, bool), STEP_US, steps // 1000 + 1)
