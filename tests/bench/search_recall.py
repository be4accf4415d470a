"""How much of what exact search finds is found by each hnswlib index, as search asks it."""

import random

import cv2
import numpy as np

from scrubline.domain.annotation import Moment
from scrubline.domain.material import Example
from scrubline.jobs.progress import ignore_progress
from scrubline.library import Library
from scrubline.library.likeness import CASES_READ_WHOLE, LOOKS_PER_VIDEO
from scrubline.models.algebra import unit
from scrubline.models.frames import FrameEncoder
from scrubline.models.packs import Role, open_pack, read_pack
from scrubline.search.ranking import MOST_HITS
from scrubline.search.similarity import NEAREST
from scrubline.store.text_index import VectorIndex

VIDEOS = 500
_FRAMES, _ASKED = 100, 20


def recall(index, questions, count):
    """The share, and how many vectors the index has. One as near as the last that is wanted counts as found."""
    exact = np.sort(questions @ index.get(list(index.keys)).T)[:, -count]
    found = [index.get(index.nearest(question, count)) @ question for question in questions]
    return float(np.mean(np.array(found) >= exact[:, None] - 1e-5)), len(index.keys)


def of_passages(folder, turns):
    with Library(folder) as library:
        indices = library._search_engine().indices
        return recall(indices._passages, indices.embed(turns), NEAREST)


def of_moments(folder, work, queries):
    """With a reranker trained briefly on these queries. The library does not adopt it."""
    from scrubline.learning.reranker import train_reranker

    with Library(folder) as library:
        examples = []
        for query in (query for query in queries if query["answers"]):
            case_id = library.case(query["case"]).id
            answers = tuple(Moment(case_id, int(one["start"] * 1e6), int(one["end"] * 1e6)) for one in query["answers"])
            examples.append(Example(tuple(query["turns"]), query["kind"], case_id, answers))
        cases = [library.case(case_id) for case_id in dict.fromkeys(example.case_id for example in examples)]
        text, engine = open_pack(Role.TEXT), library._search_engine()
        train_reranker(ignore_progress, library._material(cases, 0, examples), text, work, work / "reranker", 15)
        engine.use(text, read_pack(work / "reranker"))
        library.index_search()
        reranking, vectors = engine.indices.reranking, engine.indices.embed([" ".join(one["turns"]) for one in queries])
        found = recall(reranking.index, np.array([*map(reranking._model.question, vectors)]), MOST_HITS)
    for path in folder.glob("cache/moments-*"):
        path.unlink()
    return found


def of_looks(data, work):
    """For lack of footage, the looks are drawn at random with the spread of real frames. Other real ones are asked."""
    paths = random.Random(0).sample(sorted((data / "tool-boxes").glob("*.jpg")), _FRAMES + _ASKED)
    pack, rng = open_pack(Role.FRAMES), np.random.default_rng(0)
    frames = unit(FrameEncoder(pack).encode(cv2.imread(str(path))[..., ::-1] for path in paths).pooled)
    middle, index = frames[:_FRAMES].mean(0), VectorIndex(work / "looks.hnsw", pack.width)
    mixes = rng.normal(size=(VIDEOS, 1, _FRAMES)) + rng.normal(size=(VIDEOS, LOOKS_PER_VIDEO, _FRAMES))
    looks = unit(middle + mixes.reshape(-1, _FRAMES) @ (frames[:_FRAMES] - middle) / np.sqrt(2 * _FRAMES))
    index.put(range(len(looks)), looks)
    return recall(index, frames[_FRAMES:], CASES_READ_WHOLE * LOOKS_PER_VIDEO)
