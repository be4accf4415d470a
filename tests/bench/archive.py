"""An archive of any size, as case files: a few real timelines, and others made from them that share no clip."""

import json
import random
from itertools import accumulate
from pathlib import Path

import numpy as np

from scrubline.domain.spans import LABEL_TRACKS

QUERIES = Path(__file__).with_name("queries")
SETS = ("first", "second", "third")
NARRATED_EVERY = 50
DROPPED, SWAPPED = 0.1, 0.1
"""Shares of the actions. A label of any other track is dropped a fifth as often."""
_PACES = 12


def originals(data):
    """The shared cases and those of the query sets, in an order that mixes the procedures."""
    folders = [data / "cases", *(QUERIES / name for name in SETS)]
    paths = [path for folder in folders for path in sorted(folder.glob("*.json"))]
    return random.Random(0).sample(paths, len(paths))


def case_files(data, folder, count):
    """A smaller archive is the start of a larger one. Made once, and kept in `folder`."""
    real, talks = originals(data), sorted((data / "health").glob("*.json"))
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.json" for number in range(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            rng, case = random.Random(number), json.loads(real[number % len(real)].read_bytes())
            if number >= len(real):
                case = _varied(case, rng) | {"case": f"{case['case']}-{number}"}
            if number % NARRATED_EVERY == NARRATED_EVERY - 1:
                case["transcript"] = _retold(json.loads(rng.choice(talks).read_bytes())["transcript"], rng)
            path.write_text(json.dumps(case))
    return paths


def _varied(case, rng):
    """Each part goes at a pace of its own, and some actions are missing, longer, or others of the case."""
    before = np.linspace(0, case["duration"], _PACES + 1)
    after = [0, *accumulate(rng.lognormvariate(0, 0.3) * step for step in np.diff(before))]
    varied = case | {"duration": after[-1]}
    for track in (track for track in LABEL_TRACKS if case.get(track)):
        varied[track] = []
        times = np.interp([(span["start"], span["end"]) for span in case[track]], before, after).tolist()
        for span, (start, end) in zip(case[track], times, strict=True):
            is_action = "subject" in span
            if is_action:
                span = rng.choice(case[track]) if rng.random() < SWAPPED else span
                end = min(after[-1], start + (end - start) * rng.uniform(0.7, 1.3))
            if rng.random() > (DROPPED if is_action else DROPPED / 5):
                varied[track].append(span | {"start": round(start, 2), "end": round(end, 2)})
    return varied


def _retold(lines, rng):
    """With a word in ten left out, so that no passage recurs."""
    texts = (" ".join(word for word in line["text"].split() if rng.random() > 0.1) for line in lines)
    return [line | {"text": text} for line, text in zip(lines, texts, strict=True) if text]
