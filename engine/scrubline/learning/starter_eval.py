"""`scrubline eval starter`: the starter recipe, measured on videos that it was neither fitted on nor chosen by."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from scrubline.analysis.actions import PRESENT
from scrubline.analysis.observations import observe
from scrubline.analysis.phases import segment
from scrubline.analysis.pipeline import find_spans, origin_of
from scrubline.domain.case import Case
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Layer, Track
from scrubline.formats.case_file import write_case_file
from scrubline.learning import phase_metrics
from scrubline.learning.examples import PIECES, by_elapsed_time
from scrubline.learning.starter import StarterRecipe
from scrubline.learning.starter_data import FOOTAGE_STEP_US, Video
from scrubline.learning.starter_sightings import BoxScores, CaptionScores
from scrubline.models.algebra import Floats, Mask
from scrubline.models.heads import Heads


class StarterEvaluation:
    """Each fold leaves one whole video and one video with triplets out of everything."""

    def __init__(self, recipe: StarterRecipe) -> None:
        self._recipe = recipe
        self._rows: dict[str, list[float]] = defaultdict(list)
        self._presence: list[tuple[Floats, Mask]] = []
        self._boxes, self._captions = BoxScores(), CaptionScores(recipe.procedure)
        self._alarms: list[bool] = []
        self._phases: list[tuple[float, bool]] = []
        self._triplets: list[tuple[float, bool]] = []
        """The confidence of each answer at each frame, and whether it was right."""

    def run(self, out: Path | None = None) -> str:
        """The held-out timelines of the whole videos are written to `out` as case files."""
        videos, chosen = self._recipe.videos, []
        whole, with_triplets = [v for v in videos if v.is_whole], [v for v in videos if v.has_triplets]
        for video, frames in self._recipe.folds():
            training = [one for one in videos if one is not video and one is not frames]
            heads, selection = self._recipe.fit(training)
            chosen.append(str(selection.segmenter.scorer.recipe))
            if video:
                self._measure_phases(heads, video, training)
            if video and out:
                _write_timeline(heads, video, self._recipe.procedure.name, out)
            if frames:
                self._measure_actions(heads, frames)

        presence, present = (np.vstack(own) for own in zip(*self._presence, strict=True))
        labelled = sum(len(set(frame.entries)) for video in with_triplets for frame in video.frames.values())
        right = sum(right for _, right in self._triplets)
        errors = [phase_metrics.calibration_error(*np.array(own).T) for own in (self._phases, self._triplets)]
        return "\n".join(
            [
                f"{'':34}{''.join(f'{video.name:>12}' for video in whole)}{'mean':>8}",
                *(f"{n:34}{''.join(f'{v:12.1%}' for v in own)}{np.mean(own):8.1%}" for n, own in self._rows.items()),
                f"Chosen inside the folds: {'; '.join(chosen)}",
                f"Instrument presence mAP: {100 * average_precision_score(present, presence):.1f}",
                f"Triplet micro-F1: {200 * right / (len(self._triplets) + labelled):.1f}",
                f"Empty frames in which an instrument is seen: {sum(self._alarms)} of {len(self._alarms)}",
                f"Calibration error, points: phases {errors[0]:.1f}, actions {errors[1]:.1f}",
                *self._boxes.lines(),
                *self._captions.lines(),
            ]
        )

    def _measure_phases(self, heads: Heads, video: Video, training: list[Video]) -> None:
        seen, steps = observe(heads, video.features), len(video.phases)
        for name, (start, end) in PIECES.items():
            piece = slice(round(start * steps), round(end * steps))
            path, sure = segment(
                heads.segmenters[Track.PHASES], seen.phases[piece], seen.in_view[piece], FOOTAGE_STEP_US
            )
            self._rows[f"Phase accuracy, {name}"].append(float(np.mean(path == video.phases[piece])))
            if len(path) == steps:
                self._rows["Jaccard"].append(phase_metrics.strict([(video.phases, path)]).jaccard.mean / 100)
                self._phases += zip(sure, path == video.phases, strict=True)
        guess = by_elapsed_time(self._recipe.phase_grids(training), steps)
        self._rows["Guess from elapsed fraction"].append(float(np.mean(guess == video.phases)))
        empty = seen[np.array(list(video.frames))]
        self._alarms += list((empty.presence >= PRESENT).any(1) & empty.in_view)

    def _measure_actions(self, heads: Heads, video: Video) -> None:
        """These frames have gaps, which the nearest frame fills. The timeline is then made as for any video."""
        assert heads.actions
        seen, grid = observe(heads, video.features), video.nearest(SECOND)
        present = [[name in frame.instruments for name in heads.actions.instruments] for frame in video.frames.values()]
        self._presence.append((seen.presence, np.array(present)))
        found = find_spans(heads, seen[grid], SECOND, len(grid) * SECOND)
        self._boxes.add(heads, video, found[Track.ACTIONS])
        self._captions.add(video, found, len(grid) * SECOND)
        for span in found[Track.ACTIONS]:
            inside = np.flatnonzero((span.start_us <= video.times_us) & (video.times_us < span.end_us)).tolist()
            self._triplets += [(span.confidence or 0, span.entry in video.frames[frame].entries) for frame in inside]


def _write_timeline(heads: Heads, video: Video, procedure: str, out: Path) -> None:
    end_us = len(video.phases) * FOOTAGE_STEP_US
    found = find_spans(heads, observe(heads, video.features), FOOTAGE_STEP_US, end_us)
    layers = [Layer(track, origin_of(heads), ((0, end_us),), tuple(spans)) for track, spans in found.items()]
    write_case_file(out / f"{video.name}.json", Case("", video.name, end_us, procedure), layers)
