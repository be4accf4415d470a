"""What Teach is given, and what it reports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scrubline.domain.case import Case
from scrubline.domain.intervals import Range, merge, overlap
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Layer, OriginKind, Span, Track, resolve

TAUGHT_TRACKS = (Track.PHASES, Track.STEPS, Track.ACTIONS)
LEAST_COVERED = 0.8
"""People correct a model where it is wrong, so on corrections alone any other model would beat it. A case tests a
model only once this much of it has been labelled or confirmed."""
LEAST_CASES = 2


@dataclass(frozen=True)
class LabelledCase:
    case: Case
    layers: tuple[Layer, ...]
    """Those of people and imports, each cut down to where it is the authority."""

    @staticmethod
    def of(case: Case, layers: Sequence[Layer]) -> LabelledCase:
        own = [layer for layer in layers if layer.track in TAUGHT_TRACKS and layer.origin.kind != OriginKind.MODEL]
        # A label that no frame shows would be learned from its place in the order alone.
        end_us = _taught_us(case)
        shown = (replace(one, spans=tuple(s for s in one.spans if s.start_us < end_us)) for one in resolve(own))
        return LabelledCase(case, tuple(shown))

    def covered(self, track: Track) -> list[Range]:
        """Where the lack of a span is a statement too."""
        return merge(piece for own in self.layers if own.track == track and not own.only for piece in own.covered)

    def share(self, track: Track) -> float:
        """How much of the track is labelled, as far as the video goes. One without any span has nothing to teach."""
        if not any(layer.spans for layer in self.layers if layer.track == track):
            return 0
        end_us = _taught_us(self.case)
        return sum(overlap(piece, (0, end_us)) for piece in self.covered(track)) / max(1, end_us)

    def is_fair_test(self, track: Track) -> bool:
        return bool(self.case.parts) and self.share(track) >= LEAST_COVERED


@dataclass(frozen=True)
class CaseResult:
    """Scores are fractions: accuracy for phases and steps, F1 for actions. `old` is None if there was no model."""

    case_id: str
    old: float | None
    new: float
    elapsed: float
    true_spans: tuple[Span, ...] = ()
    old_spans: tuple[Span, ...] = ()
    new_spans: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Verdict:
    """How a new model of one track did on cases that it had not seen."""

    track: Track
    adopted: bool
    reason: str
    cases: tuple[CaseResult, ...]
    recipe: str = ""
    tried: dict[str, float | None] = field(default_factory=dict)
    """Each recipe's cross-validated quality, or None where there was no time for it."""
    labels: tuple[str, ...] = ()
    confusion: tuple[tuple[int, ...], ...] = ()
    """(true, predicted) seconds, with a last column for no label."""

    @property
    def measure(self) -> str:
        return "F1" if self.track == Track.ACTIONS else "accuracy"

    def mean(self, which: str) -> float | None:
        """Of `old`, `new` or `elapsed`, over the cases."""
        scores = [getattr(case, which) for case in self.cases]
        return None if None in scores else float(sum(scores) / len(scores))


@dataclass(frozen=True)
class Lesson:
    procedure: str
    step_us: int
    verdicts: tuple[Verdict, ...]
    notes: tuple[str, ...] = ()
    """What was passed over, and why."""

    @property
    def adopted(self) -> bool:
        return any(verdict.adopted for verdict in self.verdicts)


@dataclass(frozen=True)
class Assignment:
    procedure: Procedure
    shipped: Procedure
    """The same as it came with Scrubline, or by name alone."""
    cases: Sequence[LabelledCase]
    earlier: Mapping[Track, Verdict]
    """How the present model did on the cases that it was then taught from, before it had seen each."""
    cache: Path
    seconds: float
    """For learning, once the features are stored."""
    video_language: Path | None = None
    """A model whose features may be tried."""


def teachable(cases: Sequence[LabelledCase]) -> list[Track]:
    return [track for track in TAUGHT_TRACKS if sum(own.is_fair_test(track) for own in cases) >= LEAST_CASES]


def _taught_us(case: Case) -> int:
    return case.video_us or case.duration_us
