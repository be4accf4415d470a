import random
from contextlib import suppress
from dataclasses import replace

import pytest

from scrubline.analysis import ANALYSIS
from scrubline.domain.captions import compose_captions
from scrubline.domain.corrections import Edge
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import LABEL_TRACKS, OriginKind, Stroke, Track
from scrubline.library import Library
from scrubline.library.corrections import NOUNS
from scrubline.store import derived
from scrubline.store.cases import Edit
from tests.cases import OPERATION, seconds, write_case

PHASES, ACTIONS, NOTES = Track.PHASES, Track.ACTIONS, Track.NOTES
ARROW = Stroke(((0.1, 0.2), (0.5, 0.5)), arrow=True)


@pytest.fixture
def file(tmp_path):
    guessed = {
        key: [{**row, "origin": "model", "confidence": 0.7} for row in OPERATION[key]] for key in (PHASES, ACTIONS)
    }
    return write_case(tmp_path / "one.json", **OPERATION | guessed)


@pytest.fixture
def case(library, file):
    return library.import_files([file])[0].case


def at(library, track, second, words=""):
    spans = library.timeline("one").spans(track)
    return next(span for span in spans if span.start_us <= second * SECOND < span.end_us and words in span.entry.text)


def theirs(library, track):
    return seconds(span for span in library.timeline("one").spans(track) if span.origin.kind == OriginKind.PERSON)


def correct_everything(library, case):
    library.move_boundary(case, at(library, PHASES, 50), Edge.END, 390 * SECOND)
    library.rename_span(case, at(library, ACTIONS, 420, "clipper"), "clipper/clip/blood vessel")
    library.delete_span(case, at(library, ACTIONS, 820, "bipolar"))
    library.add_span(case, ACTIONS, 100 * SECOND, 110 * SECOND, "irrigator/aspirate/fluid")
    library.add_span(case, Track.EVENTS, 100 * SECOND, None, "bile spill")
    library.draw(case, 5 * SECOND, [ARROW], "look here")


def test_a_moved_boundary_takes_its_neighbour_along_and_records_who_and_when(library, case):
    moved = library.move_boundary(case, at(library, PHASES, 50), Edge.END, 390 * SECOND, by="reviewer 1")
    assert theirs(library, PHASES) == [(40, 390, "calot triangle dissection"), (390, 600, "clipping and cutting")]
    assert moved == at(library, PHASES, 50)
    assert (moved.origin.name, moved.origin.moment.year > 2000, moved.confidence) == ("reviewer 1", True, None)
    assert (390 * SECOND, "clipping and cutting") in [(t.start_us, t.phase) for t in library.timeline(case).twins]
    assert at(library, Track.CAPTIONS, 395).entry.label.startswith("Clipping and cutting")


def test_split_rename_merge_confirm_and_delete(library, case):
    second = library.split_span(case, at(library, PHASES, 700), 800 * SECOND)
    second = library.rename_span(case, second, "  a  pause ")
    assert theirs(library, PHASES) == [(600, 800, "gallbladder dissection"), (800, 900, "a pause")]
    library.merge_spans(case, second, at(library, PHASES, 930))
    library.confirm_span(case, at(library, PHASES, 0))
    library.delete_span(case, at(library, PHASES, 700))
    assert theirs(library, PHASES) == [(0, 40, "preparation"), (800, 960, "a pause")]
    library.confirm_track(case, PHASES)
    assert theirs(library, PHASES) == seconds(library.timeline(case).spans(PHASES))
    titles = ["Confirm all phases", "Delete phase", "Confirm phase", "Merge phases", "Change phase", "Split phase"]
    assert [library.undo() for _ in titles] == titles
    assert not theirs(library, PHASES)


def test_a_bare_case_is_labelled_one_start_at_a_time(library, tmp_path):
    library.import_files([write_case(tmp_path / "bare.json", duration=100)])
    for second, track, label in ((10, PHASES, "a"), (60, PHASES, "c"), (30, PHASES, "b"), (35, Track.STEPS, "s")):
        library.add_span("one", track, second * SECOND, None, label)
    assert theirs(library, PHASES) == [(10, 30, "a"), (30, 60, "b"), (60, 100, "c")]
    assert theirs(library, Track.STEPS) == [(35, 60, "s")]
    assert library.timeline("one").uncovered(PHASES) == [(0, 10 * SECOND)]


def test_an_action_leaves_what_goes_on_beside_it_as_it_was(library, case):
    before = library.timeline(case).spans(ACTIONS)
    added = library.add_span(case, ACTIONS, 60 * SECOND, 70 * SECOND, "grasper/grasp/omentum")
    timeline = library.timeline(case)
    assert set(timeline.spans(ACTIONS)) == {*before, added}
    assert not [one for one in timeline.layers if one.origin.kind == OriginKind.PERSON and not one.only]


def test_importing_or_analysing_again_keeps_every_correction(library, case, file):
    guesses = [replace(layer, source=ANALYSIS) for layer in library._store.layers(case.id)]
    correct_everything(library, case)
    corrected = library.timeline(case).spans()
    library.import_files([file])
    assert library.timeline(case).spans() == corrected
    library._store.commit("Analyse", [Edit(case, [*library._store.layers(case.id), *guesses])])
    assert library.timeline(case).spans() == corrected


@pytest.mark.parametrize("identified", [True, False])
def test_a_case_file_carries_corrections_to_another_library(library, case, tmp_path, identified):
    def told(timeline):
        spans = timeline.spans() if identified else timeline.spans(*LABEL_TRACKS)
        return [(span.track, span.range, span.entry, span.origin.kind, span.drawing) for span in spans]

    correct_everything(library, case)
    library.export_case(case, tmp_path / "out.json", identified=identified)
    with Library(tmp_path / "other") as other:
        (arrived,) = other.import_files([tmp_path / "out.json"])
        assert told(other.timeline(arrived.case)) == told(library.timeline(case))


def test_an_edit_is_found_at_once_and_not_after_undo(library, case, models):
    def found(question):
        hits = library.conversation(case).ask(question).hits
        return [hit.start_us // SECOND for hit in hits if not hit.alternative]

    assert found("clipping the cystic artery")[0] == 480
    library.move_boundary(case, at(library, ACTIONS, 490, "clipper"), Edge.START, 470 * SECOND)
    library.add_span(case, Track.EVENTS, 700 * SECOND, 705 * SECOND, "lens fogging")
    assert (found("clipping the cystic artery")[0], found("lens fogging")[0]) == (470, 700)
    library.undo()
    assert 700 not in found("lens fogging")


def test_bad_edits_are_refused_and_change_nothing(library, case):
    stale, first = at(library, PHASES, 50), at(library, PHASES, 0)
    seen = library.timeline(case).spans(PHASES)
    library.rename_span(case, stale, "other")
    for cause, edit in {
        "has changed": lambda: library.delete_span(case, stale),
        "have changed": lambda: library.confirm_track(case, PHASES, seen),
        "only lie between": lambda: library.move_boundary(case, first, Edge.END, 400 * SECOND),
        "inside the span": lambda: library.split_span(case, first, 0),
        "only neighbours": lambda: library.merge_spans(case, first, at(library, PHASES, 500)),
        "needs a name": lambda: library.rename_span(case, first, " _ "),
        "too long": lambda: library.rename_span(case, first, "x" * 201),
        "needs an instrument": lambda: library.add_span(case, ACTIONS, 0, 5, "/clip/"),
        "within the case": lambda: library.add_span(case, NOTES, 960 * SECOND, None, "late"),
        "can be edited": lambda: library.add_span(case, Track.TRANSCRIPT, 0, 5, "words"),
        "fractions": lambda: library.draw(case, 0, [Stroke(((float("nan"), 0),))]),
        "no steps": lambda: library.confirm_track(case, Track.STEPS),
    }.items():
        with pytest.raises(LibraryError, match=cause):
            edit()
    assert library.undo() == "Change phase"


def test_strokes_gather_on_one_note_and_survive_reopening(tmp_path, file):
    line = Stroke(((0, 0), (1, 1)))
    with Library(tmp_path / "own") as library:
        library.import_files([file])
        library.draw("one", SECOND, [ARROW])
        library.rename_span("one", library.draw("one", SECOND, [line]), 'it\'s <b>here</b>\n"x"')
    with Library(tmp_path / "own") as library:
        (note,) = library.timeline("one").spans(NOTES)
        assert (note.drawing, note.entry.label) == ((ARROW, line), 'it\'s <b>here</b>\n"x"')


@pytest.mark.parametrize("phased", [True, False])
def test_what_is_derived_in_part_is_what_would_be_derived_whole(library, tmp_path, phased):
    def tables():
        return [sorted(database.query(f"FROM {name}")) for name in ("shown", "vocabulary", "twins", "passages")]

    (arrived,) = library.import_files(
        [write_case(tmp_path / "a.json", **OPERATION | ({} if phased else {"phases": []}))]
    )
    case, database, chance = arrived.case, library._database, random.Random(4)
    for _ in range(24):
        span, time_us = chance.choice(library.timeline(case).spans(*NOUNS)), chance.randrange(950) * SECOND
        track = chance.choice([*NOUNS])
        edit, *arguments = chance.choice(
            [
                (library.add_span, case, track, time_us, time_us + 45 * SECOND, chance.choice(["a/b/c", "hook//"])),
                (library.move_boundary, case, span, Edge.END, span.end_us - 7 * SECOND),
                (library.split_span, case, span, sum(span.range) // 2),
                (library.rename_span, case, span, "x/y/z"),
                (library.delete_span, case, span),
                (library.undo if library.last_change() != "Import" else library.redo,),
            ]
        )
        with suppress(LibraryError):
            edit(*arguments)
        revised, timeline = tables(), library.timeline(case)
        derived.rewrite(database, [case.id], [(case, library._store.layers(case.id))])
        assert tables() == revised
        assert list(timeline.twins) == library._derived.twins(case.id)
        composed = compose_captions(timeline.spans(PHASES), timeline.twins, timeline.procedure)
        assert timeline.spans(Track.CAPTIONS) == list(composed.spans)
