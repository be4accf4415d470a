"""What `scrubline eval phases` prints."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from scrubline.learning.phase_metrics import OVERLAPS, Pair, relaxed, strict


@dataclass(frozen=True)
class PhaseEvaluation:
    labels: Sequence[str]
    names: Sequence[str]
    videos: Sequence[Pair]
    curve: Mapping[str, Sequence[Pair]] = field(default_factory=dict)
    """By how much was taught, from least to most."""
    notes: Sequence[str] = ()

    def table(self) -> str:
        exact, lenient = strict(self.videos), relaxed(self.videos, len(self.labels))
        rows: list[tuple[object, ...]] = [(f"{len(self.videos)} videos, %", "Strict", "Relaxed")]
        rows += [
            (name.capitalize(), getattr(exact, name), getattr(lenient, name, ""))
            for name in ("accuracy", "precision", "recall", "jaccard", "f1")
        ]
        rows += [("Accuracy over all frames", f"{exact.micro_accuracy:.2f}"), ("Edit", f"{exact.edit:.2f}")]
        overlaps = [*zip((f"at {least:.0%}" for least in OVERLAPS), exact.overlap_f1, strict=True)]
        rows += [(f"Overlap F1 {at}", f"{f1:.2f}") for at, f1 in [*overlaps, ("mean", np.mean(exact.overlap_f1))]]
        if self.curve:
            rows += [(), ("Taught on", "Accuracy", "Jaccard", "F1", "Edit")]
            scores = {amount: strict(videos) for amount, videos in self.curve.items()}
            rows += [(amount, own.accuracy, own.jaccard, own.f1, f"{own.edit:.2f}") for amount, own in scores.items()]
        lines = [
            "".join(f"{cell!s:{'<26' if not n else '>16'}}" for n, cell in enumerate(row)).rstrip() for row in rows
        ]
        return "\n".join([*lines, *self.notes])
