"""`scrubline search`."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from scrubline.cli.terminal import ProgressLine, row, tell
from scrubline.domain.errors import LibraryError, ScrublineError
from scrubline.domain.intervals import SECOND, clock
from scrubline.formats.fields import write_text
from scrubline.formats.queries import Query, read_queries
from scrubline.jobs.progress import Meter
from scrubline.library import Library
from scrubline.search.answers import Answer

SHOWN = 10


def search(options: Namespace) -> None:
    if options.queries and options.out and not options.turns:
        _answer_file(options)
        return
    if not options.turns or options.queries or options.out:
        raise ScrublineError("search takes a question, or else both --queries and --out")
    with _opened(options) as library:
        if options.json:
            library.permit_export(options.case or (), identified=True)
        answer = _converse(library, options.case, options.turns)
    if options.json:
        print(json.dumps(_fields(answer)))
        return
    tell(f"Looked for: {answer.understood}")
    if answer.note:
        tell(answer.note)
    for hit in answer.hits[:SHOWN]:
        marks = hit.origin + (", alternative" if hit.alternative else "")
        row(hit.case_name, f"{clock(hit.start_us)}-{clock(hit.end_us)}", hit.title[:100], f"({marks})")


def evaluate(options: Namespace) -> None:
    with _opened(options) as library:
        print(library.evaluate_search(options.queries, ProgressLine(), ablations=not options.no_ablations))


@contextmanager
def _opened(options: Namespace) -> Iterator[Library]:
    with Library(options.library) as library:
        if notice := library.search_models().notice:
            tell(notice)
        yield library


def _answer_file(options: Namespace) -> None:
    queries = read_queries(options.queries, Query)
    if options.out.resolve() == options.queries.resolve():
        raise ScrublineError("--out would overwrite the queries")
    lines, failures = [], []
    with _opened(options) as library:
        library.permit_export((), identified=True)
        meter = Meter(ProgressLine(), "Searching", len(queries))
        for done, query in enumerate(queries, 1):
            try:
                lines.append({"id": query.id, **_fields(_converse(library, query.case or options.case, query.turns))})
            except LibraryError as error:
                lines.append({"id": query.id, "results": None, "error": str(error)})
                failures.append(f"query {query.id}: {error}")
            meter.reach(done)
    write_text(options.out, "".join(json.dumps(line) + "\n" for line in lines))
    if failures:
        raise LibraryError(f"{len(failures)} of {len(queries)} queries failed; the first was {failures[0]}")


def _converse(library: Library, cases: str | Sequence[str] | None, turns: Sequence[str]) -> Answer:
    conversation = library.conversation(cases)
    return [conversation.ask(turn, ProgressLine()) for turn in turns][-1]


def _fields(answer: Answer) -> dict[str, Any]:
    results = [
        {
            "case": hit.case_name,
            "case_id": hit.case_id,
            "start": hit.start_us / SECOND,
            "end": hit.end_us / SECOND,
            "text": hit.title,
            "origin": hit.origin,
            "score": round(hit.score, 3),
            "alternative": hit.alternative,
            "anchors": [
                {"start": anchor.start_us / SECOND, "end": anchor.end_us / SECOND, "text": anchor.entry.text}
                for anchor in hit.anchors
            ],
        }
        for hit in answer.hits
    ]
    return {"understood": answer.understood, "note": answer.note, "results": results}
