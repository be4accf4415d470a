"""A library with enough labelled queries to improve search."""

import json

from tests.cases import OPERATION, write_case

_ASKED = [("clipping the cystic duct", 410, 440), ("cutting the artery", 530, 540)]
_EACH = 8


def label_cases(library, folder, name="queries", count=12):
    """Planning is the slow part of a search, so the wordings differ only in what the planner is not shown."""
    names = [f"{name} {number}" for number in range(count)]
    library.import_files([write_case(folder / f"{one}.json", one, **OPERATION) for one in names])
    rows = [
        {
            "id": f"{case} {n}",
            "case": case,
            "turns": [words + "." * n],
            "answers": [{"case": case, "start": a, "end": b}],
        }
        for case in names
        for n, (words, a, b) in enumerate(_ASKED * (_EACH // len(_ASKED)))
    ]
    (path := folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    library.import_queries(path)
    return [library.case(one) for one in names]
