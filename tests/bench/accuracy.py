"""What speed costs in accuracy. The same heads, which never saw a video, read it by the quick path and the slow one."""

import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
from sklearn.metrics import average_precision_score

from scrubline.analysis.features import STEP_US, CaseFeatures
from scrubline.analysis.observations import Observations, observe
from scrubline.analysis.pipeline import FIRST_LOOK_STEP_US, find_spans
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.jobs.progress import ignore_progress
from scrubline.learning.course import Course
from scrubline.learning.examples import UNKNOWN
from scrubline.learning.labels import label_grid, predicted_grid, vocabulary
from scrubline.learning.segmenting import Segmenting
from scrubline.learning.starter import StarterRecipe
from scrubline.learning.starter_data import FOOTAGE_STEP_US, DataReader
from scrubline.library import Library
from scrubline.models.algebra import nearest
from scrubline.models.heads import Heads
from scrubline.models.segmenter import Kind
from tests.bench.slow_path import SlowEncoder
from tests.bench.table import Row

TOLERANCE = 1


def compared(name, quick, slow):
    quick, slow = 100 * np.mean(quick), 100 * np.mean(slow)
    return Row(name, f"{quick:.1f}, against {slow:.1f}", f"within {TOLERANCE} point", quick >= slow - TOLERANCE)


def phase_accuracy(heads, labels, video, frames=slice(None)):
    end_us = len(video.phases) * FOOTAGE_STEP_US
    rows = nearest(video.times_us[frames], np.arange(STEP_US // 2, end_us, STEP_US))
    spans = find_spans(replace(heads, actions=None), observe(heads, video.features[frames])[rows], STEP_US, end_us)
    return np.mean(predicted_grid(spans[Track.PHASES], labels, video.times_us) == video.phases)


def cholecystectomy(data, work):
    recipe = StarterRecipe(data, work / "features", ignore_progress)
    reader = DataReader(data, recipe.procedure, SlowEncoder(), work / "features", ignore_progress)
    slow = {video.name: video for video in (*reader.footage({}), *reader.triplet_frames())}
    found, stride = defaultdict(list), FIRST_LOOK_STEP_US // FOOTAGE_STEP_US
    for video, frames in recipe.folds():
        heads, _ = recipe.fit([one for one in recipe.videos if one is not video and one is not frames])
        found["quick"].append(phase_accuracy(heads, recipe.phases, video))
        found["slow"].append(phase_accuracy(heads, recipe.phases, slow[video.name]))
        found["first"] += [phase_accuracy(heads, recipe.phases, video, slice(n, None, stride)) for n in range(stride)]
        found["present"] += [
            [n in one.instruments for n in heads.actions.instruments] for one in frames.frames.values()
        ]
        found["quick tools"] += list(observe(heads, frames.features).presence)
        found["slow tools"] += list(observe(heads, slow[frames.name].features).presence)
    yield compared("Phase accuracy, first look", found["first"], found["slow"])
    yield compared("Phase accuracy, whole analysis", found["quick"], found["slow"])
    precisions = (average_precision_score(found["present"], found[f"{path} tools"]) for path in ("quick", "slow"))
    yield compared("Instrument mAP", *precisions)


def knots(data, work):
    """Of three operators, each named by a letter, one is left out in turn. Every second trial is tested."""
    files = sorted((data / "knot-tying").glob("knot-[bcd]*.json"))
    with Library(work / "knots") as library:
        library.import_files(files)
        course = Course(library._assignment(json.loads(files[0].read_bytes())["procedure"], 0), ignore_progress)
    labels, encoder, found = [one for one in vocabulary(course.cases, Track.PHASES) if one], SlowEncoder(), []
    for operator in sorted({own.case.name[:-3] for own in course.cases}):
        training = [own for own in course.cases if not own.case.name.startswith(operator)]
        recogniser = course.recogniser(training)
        chosen = Segmenting(course, training, recogniser, ignore_progress).learn(Track.PHASES, 0, [Kind.PROBE])
        heads = Heads("", [], recogniser, {Track.PHASES: chosen.segmenter})
        for own in (own for own in course.cases[::2] if own not in training):
            source = CaseFeatures(own.case, encoder, work / "features", course.step_us)
            seen = Observations.join([observe(heads, *chunk) for chunk in source.chunks()])[source.rows]
            paths = course.analyse(own, heads), find_spans(heads, seen, course.step_us, source.end_us)
            times = np.arange(0, own.case.duration_us, SECOND // 10)
            truth = label_grid(own, Track.PHASES, labels, times)
            said = (predicted_grid(spans[Track.PHASES], labels, times) for spans in paths)
            found.append([np.mean((one == truth)[truth != UNKNOWN]) for one in said])
    yield compared("Gesture accuracy", *np.transpose(found))


def measure(data, work):
    yield from cholecystectomy(data, work)
    yield from knots(data, work)
