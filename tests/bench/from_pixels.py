"""Search on timelines analysed from pixels, beside the same questions on the true labels.

scrubline eval starter ../shared/data --out LEFT_OUT
python -m tests.bench.from_pixels ../shared/data/footage LEFT_OUT

The questions are model-written. Their answers come from the true labels.
"""

import argparse
import json
import tempfile
from pathlib import Path

from scrubline.library import Library

PREPARATION, CALOT, CLIPPING = "preparation", "calot triangle dissection", "clipping and cutting"
BED, BAGGING = "gallbladder dissection", "gallbladder packaging"
CLEANING, EXTRACTION = "cleaning and coagulation", "gallbladder extraction"

NAMED = {
    "getting set up at the beginning": PREPARATION,
    "the preparation": PREPARATION,
    "working out the hepatocystic triangle": CALOT,
    "show me the Calot dissection": CALOT,
    "the clip and cut phase": CLIPPING,
    "where we ligate and divide the pedicle": CLIPPING,
    "taking the gallbladder off the liver": BED,
    "dissection of the liver bed": BED,
    "bagging the specimen": BAGGING,
    "packaging of the gallbladder": BAGGING,
    "final haemostasis and washout": CLEANING,
    "the clean-up": CLEANING,
    "pulling the gallbladder out": EXTRACTION,
    "specimen retrieval": EXTRACTION,
}
BESIDE = {
    "the phase right after the preparation": (PREPARATION, 1),
    "the phase just before clipping and cutting": (CLIPPING, -1),
    "which phase follows the Calot dissection": (CALOT, 1),
    "the phase after clipping and cutting": (CLIPPING, 1),
    "the phase before the gallbladder is bagged": (BAGGING, -1),
    "the next phase after gallbladder packaging": (BAGGING, 1),
    "the phase that leads up to the extraction": (EXTRACTION, -1),
}
PICKED = {
    "the first phase": lambda phases: phases[0],
    "the last phase": lambda phases: phases[-1],
    "the longest phase": lambda phases: max(phases, key=lambda phase: phase["end"] - phase["start"]),
}


def questions(case):
    phases = case["phases"]
    order = [phase["label"] for phase in phases]
    asked = [("phase", text, phases[order.index(label)]) for text, label in NAMED.items()]
    asked += [("temporal", text, phases[order.index(label) + step]) for text, (label, step) in BESIDE.items()]
    asked += [("temporal", text, pick(phases)) for text, pick in PICKED.items()]
    for kind, text, phase in asked:
        answer = {"case": case["case"], "start": phase["start"], "end": phase["end"]}
        yield {"id": f"{case['case']} {text}", "kind": kind, "case": case["case"], "turns": [text], "answers": [answer]}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs=2, type=Path)
    folders = parser.parse_args().folders
    cases = [json.loads(path.read_bytes()) for path in sorted(folders[0].glob("*.json"))]
    for title, folder in zip(("True labels", "From pixels"), folders, strict=True):
        with tempfile.TemporaryDirectory() as work, Library(Path(work) / "library") as library:
            queries = Path(work) / "queries.jsonl"
            queries.write_text("".join(f"{json.dumps(query)}\n" for case in cases for query in questions(case)))
            library.import_files(sorted(folder.glob("*.json")))
            print(f"{title}\n{library.evaluate_search(queries, ablations=False)}\n")


if __name__ == "__main__":
    main()
