"""A search turn, against the same model writing the paper's JSON twin and refining it for three rounds.

python -m tests.bench.paper_twins ../shared/data WORK_FOLDER [QUERIES]

The paper's side is given every advantage: all the cores, twins of only two actions, candidates cut to the same
length, and clips that are embedded beforehand.
"""

import json
import random
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from scrubline.domain.annotation import Moment
from scrubline.formats.queries import AnsweredQuery, read_queries
from scrubline.learning.search_eval import SearchEvaluation, rank_of
from scrubline.library import Library
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import cores
from scrubline.search.refinement import MOST_ROUNDS, TOP
from tests.bench.table import Row, timed

SAMPLE = 8
INTERVALS = 2
LONGEST_TWIN = 400
"""In tokens. One that is cut off there is passed over."""
TASK = (
    "Predict the action-driven digital twin of the clip of a {} that answers the query, as JSON: intervals, each with"
    " its actions, each with subject, action and object."
)


def _record(**fields):
    return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}


def _list(item, length):
    return {"type": "array", "items": item, "minItems": length, "maxItems": length}


_NAME = {"type": "string", "minLength": 1, "maxLength": 24}
_ENTITY = _record(cat=_NAME, attr=_NAME)  # As in the paper, an imagined twin has no locations.
_SECONDS = {"type": "integer", "enum": [*range(0, 601, 10)]}
SCHEMA = _list(
    _record(interval=_list(_SECONDS, 2), actions=_list(_record(subj=_ENTITY, act=_NAME, obj=_ENTITY), 1)), INTERVALS
)


def measure(data, work, count=SAMPLE):
    with Library(work / "paper-twins") as library:
        if not library.cases():
            library.import_files(sorted((data / "cases").glob("*.json")))
        library.prepare_search()
        cases = {case.name: case for case in library.cases()}
        queries = read_queries(Path(__file__).parent / "queries" / "fresh.jsonl", AnsweredQuery)
        # The paper has no follow-ups, no search of a library, and no question without an answer.
        queries = [query for query in queries if query.case in cases and query.answers and len(query.turns) == 1]
        paper = Paper(SearchEvaluation(library._search_engine(), str))
        seconds, right = [], []
        for query in random.Random(0).sample(queries, count):
            case, conversation = cases[query.case], library.conversation(query.case)
            ours = timed(partial(conversation.ask, query.turns[0]))
            clips, whole, until_stable = paper.search(query.turns[0], case)
            answers = [Moment(case.id, one.start, one.end) for one in query.answers]
            results = [hit.moment for hit in conversation.exchanges[-1].answer.hits], [clip.place for clip in clips]
            seconds.append((ours, whole, until_stable))
            right.append([rank_of(own, answers) == 1 for own in results])

    (ours, whole, until_stable), (our_hits, its_hits) = np.mean(seconds, 0), np.sum(right, 0)
    yield Row(
        f"Final answer against the paper's JSON twin for three rounds; mean of {count} queries",
        f"{whole / ours:.0f}x: {ours:.2f} s against {whole:.1f} s, at {np.mean(paper.lengths):.0f} tokens a twin",
        "10x",
        whole / ours >= 10,
    )
    yield Row("That, stopping once its first result is stable", f"{until_stable / ours:.0f}x: {until_stable:.1f} s")
    yield Row(
        f"First results that are right, of those {count}",
        f"{our_hits} against {its_hits}",
        "no fewer",
        our_hits >= its_hits,
    )


class Paper:
    def __init__(self, evaluation):
        from llama_cpp import Llama

        path = open_pack(Role.PLANNER).folder / "model.gguf"
        self._llama = Llama(str(path), n_ctx=4096, n_threads=cores(), n_threads_batch=cores(), verbose=False)
        self._nearest = evaluation.nearest
        self.lengths = []

    def search(self, question, case):
        """The ranked clips, the seconds for all the rounds, and those until the first clip stayed the same."""
        clips = self._nearest(question, (case.id,))
        started, stable, evidence = time.monotonic(), None, ""
        for _ in range(1 + MOST_ROUNDS):
            twin, before = self._write(case.procedure, f"Query: {question}{evidence}"), clips[0]
            clips = self._nearest(_words(twin), (case.id,)) if twin else clips
            if evidence and clips[0] is before:
                stable = stable or time.monotonic() - started
            found = "\n".join(_compact(_shortened(clip.twin)) for clip in clips[:TOP] if clip.twin)
            evidence = f"\nYour twin: {_compact(twin)}\nThe clips it found:\n{found}\nRevise your twin to agree."
        seconds = time.monotonic() - started
        return clips, seconds, stable or seconds

    def _write(self, procedure, request):
        reply = self._llama.create_chat_completion(
            [{"role": "system", "content": TASK.format(procedure)}, {"role": "user", "content": request}],
            response_format={"type": "json_object", "schema": SCHEMA},
            max_tokens=LONGEST_TWIN,
            temperature=0,
        )
        self.lengths.append(reply["usage"]["completion_tokens"])
        (choice,) = reply["choices"]
        return json.loads(choice["message"]["content"], strict=False) if choice["finish_reason"] == "stop" else []


def _words(twin):
    """Without the JSON, which would drown them for an encoder that was not tuned on it."""
    actions = (action for interval in twin for action in interval["actions"])
    return "; ".join(" ".join([*one["subj"].values(), one["act"], *one["obj"].values()]) for one in actions)


def _shortened(twin):
    entries = [entry for entry, _ in twin.time_by_entry().most_common(INTERVALS)]
    actions = [{"subj": {"cat": one.subject}, "act": one.action, "obj": {"cat": one.object}} for one in entries]
    return {"step": twin.step or twin.phase, "actions": actions}


def _compact(twin):
    return json.dumps(twin, separators=(",", ":"))


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:])):
        print(*row, sep=" | ", flush=True)
