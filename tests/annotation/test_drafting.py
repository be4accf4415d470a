"""Answers are checked second by second against the spans, with none of the drafter's own interval logic."""

import random
import re
import threading
from collections import Counter

import pytest

from scrubline.annotation.drafting import MODEL, draft_case, draft_questions
from scrubline.annotation.drafting.english import english
from scrubline.annotation.drafting.facts import Facts, Thing
from scrubline.annotation.drafting.speech import Ordinary
from scrubline.annotation.drafting.wording import Wording
from scrubline.domain.annotation import KINDS, Standing
from scrubline.domain.case import Case
from scrubline.domain.errors import Cancelled, LibraryError
from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, Span, Track
from scrubline.library.vocabulary import ordinary_words
from tests.cases import OPERATION, labels, write_case

LENGTH = 1500
ANY = Entry()
WORDS = ordinary_words([])
IMPORT, GUESS = Origin(OriginKind.IMPORT), Origin(OriginKind.MODEL, "a model")
PHASES = ["access", "exposure", "removing the stone", "repair", "ports out", "closure"]
STEPS = ["upper stapling", "lower stapling", "leak test", "washout", "measuring", "biopsy", "sizing", "marking"]
ACTIONS = [
    *("scissors/cut/nerve", "scissors/cut/vein", "hook/cut/vein", "hook/dissect/vein", "hook/coagulate/skin"),
    *("surgeon/holding/drill", "nurse/holding/drill", "nurse/cleaning/table", "probe/inspect/nerve"),
]
PACK = Procedure(
    "made up",
    phases=dict.fromkeys([*PHASES, "grafting"], ()),
    steps=dict.fromkeys(STEPS, ()),
    instruments=("scissors", "hook", "probe"),
    prompts=((Entry.parse("/cut/"), Entry.parse("/coagulate/")), (Entry("leak test"), Entry("washout"))),
    remedies={"/coagulate/": ("bleed", "bled")},
)


def layer(track, rows, origin=IMPORT, covered=(0, LENGTH)):
    def entry(text):
        return Entry.parse(text) if track == Track.ACTIONS else Entry(text)

    spans = tuple(Span(track, start * SECOND, end * SECOND, entry(text), origin) for start, end, text in rows)
    return Layer(track, origin, ((covered[0] * SECOND, covered[1] * SECOND),), spans)


def random_layers(seed):
    rng = random.Random(seed)

    def tiling(names, count):
        cuts = [0, *sorted(rng.sample(range(5, LENGTH, 5), count - 1)), LENGTH]
        return [(cuts[n], cuts[n + 1], rng.choice(names)) for n in range(count)]

    starts = [rng.randrange(LENGTH - 90) for _ in range(rng.randrange(8, 40))]
    actions = [(start, start + rng.choice([1, 5, 12, 30, 80]), rng.choice(ACTIONS)) for start in starts]
    rows = {Track.PHASES: tiling(PHASES, 6), Track.STEPS: tiling(STEPS, 12), Track.ACTIONS: actions}
    return [layer(track, own) for track, own in rows.items()]


def drafts_of(layers, procedure=PACK, times=None, name="one", **options):
    case = Case("id", name, LENGTH * SECOND, surgeon="Dr Xanthe")
    return draft_case(case, procedure, layers, WORDS, times, **{"most": 200} | options)


def runs(layers, thing):
    own = [span for one in layers for span in one.spans if one.track == thing.track]
    lit = {t for s in own if thing.pattern.matches(s.entry) for t in range(s.start_us // SECOND, s.end_us // SECOND)}
    text = "".join("x" if second in lit else " " for second in range(LENGTH))
    gap = 10 if thing.track == Track.ACTIONS else 1
    return [found.span() for found in re.finditer(rf"x+( {{1,{gap}}}x+)*", text)]


def brute_force(layers, turns):
    def place(mark):
        own = runs(layers, mark.thing)
        assert mark.pick or len(own) == 1
        return own[-1 if mark.pick == "last" else 0]

    def every(track, pattern=ANY):
        entries = {span.entry for one in layers for span in one.spans if one.track == track}
        return sorted((*run, one) for one in entries if pattern.matches(one) for run in runs(layers, Thing(track, one)))

    form, slots = turns[-1]
    form, slots = form.removeprefix("then-"), {**turns[0].slots, **slots}
    if form in ("subject", "action", "object", "label", "instead", "instead-object"):
        return runs(layers, slots["z"])
    if form == "remedy":
        return runs(layers, Thing(Track.ACTIONS, Entry(action="coagulate")))
    if form in ("response", "cause"):
        y, found = (*place(slots["y"]), slots["y"].thing.pattern), []
        for one in every(slots["y"].thing.track):
            first, then = (y, one) if form == "response" else (one, y)
            if PACK.prompts_response(first[2], then[2]) and -1 <= then[0] - first[1] <= 60 and first[0] < then[0]:
                found.append(one[:2])
        return found
    x = slots["x"]
    own, y = runs(layers, x), place(slots["y"]) if "y" in slots else None
    if len(turns) == 2 and form in ("following", "preceding"):
        (y,) = runs(layers, turns[0].slots["x"])
    if form in ("between", "bridging"):
        z = place(slots["z"])
    track = [one[:2] for one in every(x.track)]

    def by_length():
        return sorted(own, key=lambda run: run[1] - run[0])

    def moved(step):
        return [own[own.index(brute_force(layers, turns[:1])[0]) + step]]

    def before(among):
        return [run for run in among if run[0] < y[0] and run[1] <= y[0] + 1]

    def after(among):
        return [run for run in among if run[0] > y[0] and run[0] >= y[1] - 1]

    def shared(among):
        return [(max(run[0], y[0]), min(run[1], y[1])) for run in among if overlap(run[:2], y)]

    return {
        **dict.fromkeys(("all", "several", "absent", "who"), lambda: own),
        **dict.fromkeys(("meanwhile", "who-during"), lambda: shared(every(x.track, x.pattern))),
        "nth": lambda: [own[slots["nth"] - 1]],
        "last": lambda: own[-1:],
        "penultimate": lambda: own[-2:-1],
        "longest": lambda: by_length()[-1:],
        "shortest": lambda: by_length()[:1],
        "again": lambda: own[1:],
        "later": lambda: moved(1),
        "earlier": lambda: moved(-1),
        "before": lambda: before(own),
        "after": lambda: after(own),
        "next": lambda: after(own)[:1],
        "previous": lambda: before(own)[-1:],
        "during": lambda: [run for run in own if overlap(run, y) > 1 or overlap(run, y) == run[1] - run[0]],
        "between": lambda: [run for run in after(own) if run[1] <= z[0] + 1],
        "following": lambda: after(track)[:1],
        "preceding": lambda: [max(before(track), key=lambda run: run[1])],
        "bridging": lambda: [run for run in after(track) if run[1] <= z[0] + 1],
        "opening": lambda: [run for run in track if overlap(run, y) > 1][:1],
        "closing": lambda: [run for run in track if overlap(run, y) > 1][-1:],
        "other": lambda: [one[:2] for one in every(x.track, x.pattern) if one[2].subject != slots["z"].pattern.subject],
    }[form]()


def test_answers_are_exact_and_complete_on_random_timelines():
    forms = Counter()
    for seed in range(25):
        layers, rng = random_layers(seed), random.Random(seed)
        facts = Facts("id", LENGTH * SECOND, PACK, layers)
        for n, question in enumerate(draft_questions(facts, Wording(facts, rng), Ordinary(WORDS), None, rng, 20)):
            if n < 120:
                got = sorted((one.start_us // SECOND, one.end_us // SECOND) for one in question.answers)
                assert got == sorted(brute_force(layers, question.turns)), (seed, question.turns)
                forms.update(turn.form for turn in question.turns)
    assert {form for form in english().questions if not re.search("said|library", form)} == forms.keys()


@pytest.mark.parametrize("procedure", [PACK, Procedure("no pack")])
def test_drafts_are_seeded_worded_and_traced_to_spans(procedure):
    layers = random_layers(3)
    drafts = drafts_of(layers, procedure)
    assert drafts == drafts_of(layers[::-1], procedure) != drafts_of(layers, procedure, seed=1)
    unknown = {"library", "other"} | (set() if procedure is PACK else {"causal", "absent"})
    assert {draft.kind for draft in drafts} == {*KINDS} - unknown
    spans = [span for one in layers for span in one.spans]
    for draft in drafts:
        for text in (*draft.turns, draft.description):
            assert not re.search(r"[{}]|  |\b(\w+) \1\b|the scissors (is|was|cuts)|the removing|the ports", text)
        assert (draft.model, bool(draft.description)) == (MODEL, True)
        assert {*draft.answers} <= {one.moment for one in draft.evidence}
        assert draft.kind != "multi-turn" or (len(draft.turns), len(draft.answers)) == (2, 1)
        for one in draft.evidence if draft.answers else ():
            words = set(re.fullmatch(r".*: (.*) \(\w+, imported\)", one.text)[1].split())
            assert any(overlap(s.range, one.moment.range) and words <= {*s.entry.text.split()} for s in spans)
        for name in (*PHASES, *STEPS, "nerve", "vein", "drill") if draft.answers else ():
            there = (s for s in spans if any(overlap(s.range, one.range) for one in draft.answers))
            assert name not in draft.description or any(name in span.entry.text for span in there)


def test_a_clip_gets_drafts_that_it_answers():
    layers, times = random_layers(2), (600 * SECOND, 700 * SECOND)
    for asked in (times, (650 * SECOND, 650 * SECOND + 1)):
        drafts = [draft for draft in drafts_of(layers, times=asked) if draft.kind != "absent"]
        assert drafts[0].kind == "multi-turn"
        assert asked != times or all(any(overlap(one.range, times) for one in draft.answers) for draft in drafts)


def test_what_people_would_count_differently_is_not_asked():
    rows = [(100, 130, "hook/cut/vein"), (145, 176, "hook/cut/vein")]
    assert {draft.kind for draft in drafts_of([layer(Track.ACTIONS, rows)], Procedure("x"))} <= {"direct", "role"}


def test_a_guess_and_a_partly_labelled_track_say_so():
    rows = [(0, 100, "access"), (100, 200, "repair"), (200, 300, "access")]
    drafts = drafts_of([layer(Track.PHASES, rows, GUESS, covered=(0, 300))])
    assert {draft.kind for draft in drafts} == {"direct"}
    assert all("guess" in one.evidence[0].text and "not labelled throughout" in one.evidence[-1].text for one in drafts)


def test_speech_is_asked_about_without_names_or_notes():
    lines = [
        (0, 4, "I am Zebedee Xanthe, and this is ottoline"),
        (4, 8, "now bend your knee, ottoline, as Mark does"),
        (200, 204, "the knee should not hurt"),
        (400, 404, "please don't twist your ankle"),
    ]
    layers = [
        layer(Track.TRANSCRIPT, lines),
        layer(Track.NOTES, [(0, 500, "private remark")]),
        layer(Track.EVENTS, [(0, 30, "Xanthe arrives")]),
    ]
    drafts = drafts_of(layers, Procedure(""), name="Zebedee")
    assert not re.search("zebedee|xanthe|ottoline|mark|private", repr(drafts), re.IGNORECASE)
    assert not any("twist" in turn for draft in drafts for turn in draft.turns)
    starts = {("bend" in draft.turns[-1], *(one.start_us // SECOND for one in draft.answers)) for draft in drafts}
    assert starts == {(True, 4), (False, 4, 200)}
    assert any(draft.kind == "multi-turn" and "bend your knee" in draft.description for draft in drafts)


@pytest.mark.parametrize(
    ("action", "forms"),
    [
        ("clip", "clips clipping clipped"),
        ("holding", "holds holding held"),
        ("verify", "verifies verifying verified"),
        ("ablate", "ablates ablating ablated"),
        ("wash out", "washes out washing out washed out"),
        ("fibulating", "fibulating"),
        ("close to", "close to"),
    ],
)
def test_inflection(action, forms):
    words = english().conjugate(action)
    assert " ".join(words[form] for form in ("verbs", "ing", "verbed") if form in words) == forms


def test_the_library_keeps_drafts_waiting_and_answers_across_its_cases(library, tmp_path):
    short = {"procedure": "lap chole", "phases": labels((0, 10, "Preparation"), (10, 60, "calot triangle dissection"))}
    other = {"procedure": "another", "phases": labels((0, 5000, "calot triangle dissection"))}
    fields = {"one": OPERATION, "two": short, "three": other}
    library.import_files([write_case(tmp_path / f"{name}.json", name, **own) for name, own in fields.items()])
    study, one, two = library.create_query_set("Study"), library.case("one"), library.case("two")
    queries = [query for seed in range(4) for query in library.draft_queries(study, one, most=100, seed=seed)]
    assert (library.queries(study, Standing.DRAFT), library.queries(study)) == (queries, [])
    assert library.draft_queries(study, one, most=100) == []
    wide = [query for query in queries if query.kind == "library"]
    assert wide
    for query in wide:
        longest = re.search("longest", query.turns[0], re.IGNORECASE)
        cases = {answer.case_id for answer in query.draft.answers}
        assert (query.case_id, cases) == (None, {one.id} if longest else {one.id, two.id})
    assert library.draft_queries(study, one, (410 * SECOND, 410 * SECOND))

    (cancel := threading.Event()).set()
    with pytest.raises(Cancelled):
        library.draft_queries(study, two, cancel=cancel)
    with pytest.raises(LibraryError, match="within the case"):
        library.draft_queries(study, two, (9000 * SECOND, 9001 * SECOND))
    assert not any(query.case_id == two.id for query in library.queries(study, Standing.DRAFT))


def test_an_empty_case_has_no_drafts():
    assert drafts_of([]) == drafts_of([], times=(0, 1)) == []
