"""`scrubline labels`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter

from scrubline.annotation.consensus import TOLERANCE_US
from scrubline.cli.terminal import ProgressLine, printable, row, tell
from scrubline.cli.times import time_of
from scrubline.domain.annotation import Split, Standing, Version
from scrubline.domain.errors import FormatError, LibraryError
from scrubline.domain.spans import fold
from scrubline.formats.assignment import ASSIGNMENT, RESULTS
from scrubline.library import Library
from scrubline.library.drafting import check_most


def list_sets(options: Namespace) -> None:
    with Library(options.library) as library:
        for one in library.query_sets():
            queries, drafts = (len(library.queries(one, own)) for own in (Standing.ACCEPTED, Standing.DRAFT))
            versions = ", ".join(version.name for version in library.versions(one)) or "not frozen"
            row(one.id, one.name, f"queries: {queries}", f"drafts: {drafts}", versions)


def import_file(options: Namespace) -> None:
    path, suffix = options.path, options.path.suffix.lower()
    if suffix not in (".jsonl", ASSIGNMENT, RESULTS):
        raise FormatError(f"{path.name}: the name must end in .jsonl, {ASSIGNMENT} or {RESULTS}")
    with Library(options.library) as library:
        if suffix == ASSIGNMENT:
            query_set = library.import_assignment(path)
            row(query_set.id, query_set.name, f"queries: {len(library.queries(query_set))}")
        elif suffix == RESULTS:
            row(f"new judgements: {len(library.import_results(path))}")
        else:
            row(f"new queries: {len(library.import_queries(path))}")


def draft(options: Namespace) -> None:
    check_most(options.most)
    with Library(options.library) as library:
        cases = [library.case(case) for case in options.cases]
        if not any(options.set == one.id or fold(options.set) == fold(one.name) for one in library.query_sets()):
            library.create_query_set(options.set)
        count = 0
        for case in cases:
            queries = library.draft_queries(options.set, case, most=options.most, seed=options.seed)
            count += len(queries)
            for query in queries:
                row(case.name, query.kind, *query.turns)
            if not queries:
                tell(f"{case.name}: nothing new to draft from its labels and transcript")
    if count:
        tell(f"New drafts: {count}. They are model-labelled, and count only once accepted in the window.")


def assign(options: Namespace) -> None:
    with Library(options.library) as library:
        library.export_assignment(options.set, options.out, as_recorded=options.as_recorded, report=ProgressLine())


def results(options: Namespace) -> None:
    with Library(options.library) as library:
        row(f"judgements: {library.export_results(options.set, options.out, by=options.by)}")


def agreement(options: Namespace) -> None:
    tolerance_us = TOLERANCE_US if options.tolerance is None else time_of(options.tolerance, "--tolerance")
    with Library(options.library) as library:
        pairs = library.agreement(options.set, tolerance_us)
        disputed = sum(not item.outcome for item in library.items(options.set))
    if not pairs:
        raise LibraryError("no two people have judged the same moment in that set")
    row("first", "second", "items", "same", "kappa", "overlap")
    for pair in pairs:
        shares = ("-" if share is None else f"{share:.2f}" for share in (pair.same, pair.kappa, pair.overlap))
        row(*pair.people, str(pair.items), *shares)
    tell(f"Left to settle: {disputed}")


def freeze(options: Namespace) -> None:
    with Library(options.library) as library:
        version = library.freeze(options.set, options.name, by=options.by)
    counts = Counter(map(version.split_of, version.queries))
    row(version.name, *(f"{split}: {counts[split]}" for split in Split), f"left out: {version.left_out}")


def export(options: Namespace) -> None:
    with Library(options.library) as library:
        library.export_queries(_version(library, options), options.out, _split(options), identified=options.identified)


def evaluate(options: Namespace) -> None:
    from scrubline.learning.search_eval import PRODUCT, format_table

    with Library(options.library) as library:
        searched = library.search_version(_version(library, options), _split(options), ProgressLine())
    kinds = [printable(one.answered.query.kind) for one in searched]
    print(format_table(kinds, {PRODUCT: [one.rank for one in searched]}))


def _version(library: Library, options: Namespace) -> Version:
    if not (versions := library.versions(options.set)):
        raise LibraryError("that set has no frozen version yet; make one with `scrubline labels freeze`")
    if options.version is None:
        return versions[-1]
    for version in versions:
        if fold(version.name) == fold(options.version):
            return version
    raise LibraryError(f"there is no version {options.version!r}, only {', '.join(one.name for one in versions)}")


def _split(options: Namespace) -> Split | None:
    return Split(options.split) if options.split else None
