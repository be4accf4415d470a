"""`scrubline eval starter`: the starter recipe, measured on videos that it was not fitted on."""

from __future__ import annotations

from collections import defaultdict
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from scrubline.analysis.actions import PRESENT, triplet_probabilities
from scrubline.analysis.observations import Observations, observe
from scrubline.analysis.phases import find_phases
from scrubline.domain.spans import Entry
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.starter import StarterRecipe
from scrubline.learning.starter_data import FOOTAGE_STEP_US, Video, phases_on_grid
from scrubline.models.heads import Heads, softmax

PIECES = {"whole video": (0, 1), "first 40 %": (0, 0.4), "last 40 %": (0.6, 1)}
FRACTIONS = 200


def evaluate_starter(recipe: StarterRecipe, report: Report) -> str:
    """Each fold leaves out one whole video and one video with triplets, from every head."""
    whole = [video for video in recipe.data.videos if video.is_whole]
    with_triplets = [video for video in recipe.data.videos if video.triplets]
    prompts, elapsed = recipe.prompts(), _commonest_by_fraction(recipe)
    rows: dict[str, list[float]] = defaultdict(list)
    presences, present, alarms = [], [], []
    named = labelled = right = 0

    folds = list(zip_longest(whole, with_triplets))
    meter = Meter(report, "Fitting and measuring", len(folds))
    for done, (video, frames) in enumerate(folds, 1):
        heads = recipe.fit(*prompts, left_out=[one.name for one in (video, frames) if one])
        if video:
            assert video.phases is not None
            seen, steps = observe(heads, video.features), len(video.features)
            for name, (start, end) in PIECES.items():
                piece = slice(round(start * steps), round(end * steps))
                path, _ = find_phases(heads, seen[piece], FOOTAGE_STEP_US)
                rows[f"Phase accuracy, {name}"].append(float(np.mean(path == video.phases[piece])))
            guess = elapsed[np.arange(steps) * FRACTIONS // steps]
            rows["Guess from elapsed fraction"].append(np.mean(guess == video.phases))
            rows["Frames typical of the procedure"].append(float(seen.typical.mean()))
            alarms += list((seen.presence[list(video.boxes)] >= PRESENT).any(1) & seen.in_view[list(video.boxes)])
        if frames:
            seen = observe(heads, frames.features)
            presences.append(seen.presence)
            present += [[name in dict(own) for name in heads.instruments] for own in frames.boxes.values()]
            for found, truth in zip(_triplets(heads, seen), _true_triplets(frames), strict=True):
                named, labelled, right = named + len(found), labelled + len(truth), right + len(found & truth)
        meter.reach(done)

    lines = [f"{'':34}{''.join(f'{video.name:>12}' for video in whole)}{'mean':>8}"]
    lines += [f"{name:34}{''.join(f'{v:12.1%}' for v in own)}{np.mean(own):8.1%}" for name, own in rows.items()]
    return "\n".join(
        [
            *lines,
            f"Instrument presence mAP: {100 * average_precision_score(present, np.vstack(presences)):.1f}",
            f"Triplet micro-F1: {200 * right / (named + labelled):.1f}",
            f"Empty frames in which an instrument is seen: {sum(alarms)} of {len(alarms)}",
        ]
    )


def _commonest_by_fraction(recipe: StarterRecipe) -> NDArray[np.intp]:
    phases = list(recipe.procedure.phases)
    grids = [phases_on_grid(f, phases, f.case.duration_us // FRACTIONS, FRACTIONS) for f in recipe.data.timelines]
    return np.array([np.bincount(column).argmax() for column in np.array(grids).T])


def _triplets(heads: Heads, seen: Observations) -> list[set[Entry]]:
    """These frames are too far apart to decode, so each takes the phase that the head gives it alone."""
    doing = triplet_probabilities(heads, seen, softmax(seen.phase_logits).argmax(1))
    entries = heads.entries
    own = np.array([[entry.subject == name for entry in entries] for name in heads.instruments])
    return [
        {entries[choice] for choice in (own * row).argmax(1)[presence >= PRESENT]}
        for row, presence in zip(doing, seen.presence, strict=True)
    ]


def _true_triplets(video: Video) -> list[set[Entry]]:
    return [set(entries) for entries in video.triplets.values()]
