"""The video-language model as Teach's features: its view of a frame takes the place of the principal components."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scrubline.domain.teaching import LEAST_CASES
from scrubline.learning.adoption import judge
from scrubline.learning.examples import UNKNOWN
from scrubline.learning.segmenter_parts import appearances
from scrubline.learning.selection import Selection
from scrubline.models.algebra import Labels, linear
from scrubline.models.frames import Features
from scrubline.models.segmenter import Descriptor
from scrubline.models.video_language_pack import frame_projection


def with_projection(plain: Descriptor, pack: Path, samples: Sequence[Features]) -> Descriptor:
    """Centred, and as loud as what it replaces, so that the probes' settings still suit. No label is used."""
    looks, weights = appearances(samples), frame_projection(pack)
    weights = weights * np.sqrt(linear(plain.appearance, looks).var(0).sum() / ((looks @ weights).var(0).sum() + 1e-6))
    return replace(plain, appearance=np.vstack([weights, -looks.mean(0) @ weights]))


def better_of(
    plain: Selection, learned: Selection, truths: Mapping[str, Labels], unseen: Collection[str]
) -> tuple[Selection, bool, str]:
    """With whether that is `learned`, and why. Only cases `unseen` by the model test it, or get its answer."""

    def accuracy(selection: Selection, key: str) -> float:
        return float(np.mean((selection.held_out[key] == truths[key])[truths[key] != UNKNOWN]))

    def wins(keys: Sequence[str]) -> tuple[bool, str]:
        if len(keys) < LEAST_CASES:
            return False, "too few cases can test it"
        return judge(
            [accuracy(learned, key) for key in keys], {"the plain features": [accuracy(plain, k) for k in keys]}
        )

    tests = [key for key in plain.held_out if key in unseen]
    # A case has no say in which features its own held-out answer comes from.
    chosen = {key: learned.held_out[key] for key in tests if wins([other for other in tests if other != key])[0]}
    adopted, reason = wins(tests)
    return replace(learned if adopted else plain, held_out=plain.held_out | chosen), adopted, reason
