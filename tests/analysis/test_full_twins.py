import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.analysis import ANALYSIS
from scrubline.analysis.deep import asking, job
from scrubline.analysis.deep.following import follow, found_spans
from scrubline.analysis.deep.shots import Shot, Thing, changes
from scrubline.analysis.deep.stages import PERSON, Stage
from scrubline.cli import main
from scrubline.domain.corrections import rename
from scrubline.domain.errors import Cancelled, FormatError, LibraryError, ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, Span, Track
from scrubline.formats.actdt import twin_fields
from scrubline.formats.case_file import read_case_file, write_case_file
from scrubline.learning.deep_trial import judge
from scrubline.models.packs import Role
from scrubline.models.profiles import install_folder
from scrubline.store.cases import Edit
from tests import tiny_models
from tests.cases import CHOLE, actions, seconds, write_case
from tests.deep import OUTLINE, looked_at, own_models  # noqa: F401
from tests.videos import write_video

# ruff: noqa: F811

KNEE = "knee replacement"
MODEL = Origin(OriginKind.MODEL, "a model")
LEFT, RIGHT = (0.1, 0.1, 0.3, 0.9), (0.6, 0.1, 0.8, 0.9)


def added(library, tmp_path, procedure=KNEE, length=20, **labels):
    write_video(tmp_path / "room.mp4", 2 * length, rate=2)
    path = write_case(tmp_path / "room.json", video="room.mp4", procedure=procedure, **labels)
    return library.import_files([path])[0].case


def shown(library, case):
    return library.timeline(case).spans(Track.ACTIONS)


def test_frames_are_chosen_by_change_and_never_far_apart():
    levels = [0, 1, 2, 90, 91] + [91] * 8
    frames = [(n * SECOND, np.full((36, 64, 3), level, np.uint8)) for n, level in enumerate(levels)]
    assert list(changes(frames)) == [0, 3 * SECOND, 9 * SECOND]


def test_things_are_followed_by_place_and_keep_their_commonest_name():
    rows = [
        (Thing("a", LEFT, 1, action="x"), Thing("b", RIGHT, 1)),
        (Thing("b", RIGHT, 1), Thing("c", LEFT, 1, action="y")),
        (Thing("a", LEFT, 1, action="x", object="b"), Thing("b", RIGHT, 1, attribute="tall")),
    ]
    spans = found_spans([Shot(n * SECOND, (n + 1) * SECOND, things=row) for n, row in enumerate(rows)], MODEL)
    assert seconds(spans) == [(0, 1, "a x"), (0, 3, "b"), (1, 2, "a"), (2, 3, "a x b")]
    assert (spans[1].subject_attribute, spans[3].object_attribute, spans[3].object_location.box) == ("", "tall", RIGHT)
    assert [one.name for one in rename(spans[3], Entry("", "d", "x", "b")).put[0].sightings] == ["b"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(st.tuples(st.sampled_from(["a", PERSON]), st.sampled_from([LEFT, RIGHT])), max_size=3)))
def test_every_thing_is_on_one_unbroken_trail(rows):
    trails = follow([Shot(n, n + 1, things=tuple(Thing(*one, 1) for one in row)) for n, row in enumerate(rows)])
    assert sum(map(len, trails)) == sum(map(len, rows))
    assert all(one[0].end_us == then[0].start_us for trail in trails for one, then in pairwise(trail))


def test_a_model_passes_only_if_clearly_better_than_the_commonest_answer():
    truth = ["a"] * 20 + ["b"] * 10
    right = [{one} for one in truth]
    assert judge("", "", truth, right).passed
    assert not judge("", "", ["a"] * 30, right).passed
    assert not judge("", "", truth[:22] + ["a"] * 8, right).passed
    assert not judge("", "", truth, right, kinds=truth).passed


def test_it_fills_twins_around_labels_and_survives_the_case_file(library, tmp_path, looked_at):
    labels = {"actions": actions((8, 12, "nurse/holding/saw")), "covered": {"actions": [{"start": 8, "end": 12}]}}
    case = added(library, tmp_path, **labels)
    install_folder(Role.DEPTH, tiny_models.saved(tiny_models.depth, tmp_path), "none")
    library.deepen(case, (2 * SECOND, 16 * SECOND))
    spans = shown(library, case)
    assert seconds(spans) == [(2, 8, PERSON), (8, 12, "nurse holding saw"), (12, 16, PERSON)]
    assert spans[0].origin.kind == OriginKind.MODEL and 0 <= spans[0].subject_location.depth <= 1
    assert len(spans[0].sightings[0].polygons[0]) == 3
    assert library.timeline(case).uncovered(Track.ACTIONS) == [(0, 8 * SECOND), (12 * SECOND, 20 * SECOND)]

    write_case_file(tmp_path / "out.json", case, library.timeline(case).layers)
    assert [span for one in read_case_file(tmp_path / "out.json").layers for span in one.spans if span.sightings] == [
        spans[0],
        spans[2],
    ]
    library.deepen(case, (14 * SECOND, 99 * SECOND))
    assert seconds(shown(library, case))[2:] == [(12, 14, PERSON), (14, 20, PERSON)]
    assert (library.undo(), shown(library, case)) == ("Full twins", spans)
    library.set_procedure(case, "another")
    assert len(shown(library, case)) == 1


def test_a_trained_heads_spans_keep_what_they_say(library, tmp_path, own_models, looked_at, monkeypatch):
    case = added(library, tmp_path, CHOLE)
    with pytest.raises(ModelError, match="nothing can find the instruments"):
        library.deepen(case)
    entry = Entry("", "hook", "dissect", "liver")
    spans = tuple(Span(Track.ACTIONS, at * SECOND, (at + 6) * SECOND, entry, MODEL, 0.7) for at in (1, 12))
    library._store.commit("Analyse", [Edit(case, [Layer(Track.ACTIONS, MODEL, ((0, 20 * SECOND),), spans, ANALYSIS)])])
    things = Thing("hook", LEFT, 1, OUTLINE), Thing("grasper", RIGHT, 1)
    monkeypatch.setattr(job, "head_finder", lambda _: Stage("Finding", "head", lambda seen: [things] * len(seen)))
    for _ in range(2):
        library.deepen(case, (4 * SECOND, 10 * SECOND))
    first, second = shown(library, case)
    assert (replace(first, sightings=(), subject_location=None), second) == spans
    edges = [(one.start_us, one.end_us) for one in first.sightings]
    assert (edges[0][0], edges[-1][1]) == (4 * SECOND, 7 * SECOND) and all(a[1] == b[0] for a, b in pairwise(edges))


def test_it_resumes_after_a_stop(library, tmp_path, looked_at, monkeypatch):
    case = added(library, tmp_path, length=60)
    look = job._look

    def once(*arguments):
        if looked_at:
            raise Cancelled("cancelled")
        return look(*arguments)

    with monkeypatch.context() as patch, pytest.raises(Cancelled):
        patch.setattr(job, "_look", once)
        library.deepen(case)
    assert looked_at and not shown(library, case)
    assert library.deepen(case).frames == len(looked_at)


def test_a_vlm_speaks_only_after_passing(library, tmp_path, looked_at, monkeypatch):
    labels = {"actions": actions((0, 200, "nurse/holding/saw")), "covered": {"actions": [{"start": 0, "end": 200}]}}
    case = added(library, tmp_path, length=202, **labels)
    pack = install_folder(Role.VLM, tiny_models.saved(tiny_models.qwen, tmp_path), "none")
    assert library.try_twins(KNEE)[1].verdicts == {Role.VLM: False}
    clip = 200 * SECOND, 202 * SECOND
    assert library.deepen(case, clip).untrusted == ("qwen",)
    assert (shown(library, case)[-1].entry.text, shown(library, case)[-1].subject_attribute) == (PERSON, "")

    (library.folder / "trust.json").write_text(json.dumps({KNEE: {pack.key: True}}))
    monkeypatch.setattr(asking, "SURE", 0)  # A random model is sure of nothing, so the first option is taken.
    assert not library.deepen(case, clip).untrusted
    (action,) = twin_fields(library.timeline(case).twins[-1])["intervals"][-1]["actions"]
    assert (action["subj"]["cat"], action["subj"]["attr"], action["act"]) == ("head surgeon", "standing", "close to")


def test_bad_requests_are_refused(library, tmp_path, looked_at, monkeypatch):
    case = added(library, tmp_path)
    with pytest.raises(LibraryError, match="start before it ends"):
        library.deepen(case, (30 * SECOND, 40 * SECOND))
    monkeypatch.setattr(job, "LONGEST_ON_CPU_US", SECOND)
    monkeypatch.setattr(job, "has_capable_gpu", lambda: False)
    with pytest.raises(ModelError, match="choose a clip"):
        library.deepen(case)
    with pytest.raises(FormatError, match="not laid out"):
        library.try_twins(tmp_path)
    with pytest.raises(LibraryError, match="at least 20 frames"):
        library.try_twins(KNEE)
    span = actions((0, 1, "a//"))[0] | {"sightings": [{"start": 0, "end": 1, "name": "a", "box": LEFT, "outline": "1"}]}
    with pytest.raises(FormatError, match="outline"):
        read_case_file(write_case(tmp_path / "bad.json", actions=[span]))


def test_an_export_takes_names_out_of_attributes_and_sightings(library, tmp_path):
    seen = [{"start": 0, "end": 1, "name": "Qwertson", "box": LEFT}]
    span = actions((0, 1, "Qwertson//"))[0] | {"subject_attribute": "behind Qwertson", "sightings": seen}
    library.import_files([write_case(tmp_path / "in.json", surgeon="Qwertson", actions=[span])])
    library.close()
    assert main(["--library", str(library.folder), "export", "one", str(tmp_path / "out.json")], None) == 0
    assert "behind" in (text := (tmp_path / "out.json").read_text()) and "Qwertson" not in text


def test_the_command(library, tmp_path, looked_at, capsys):
    case = added(library, tmp_path)
    library._store.commit("Analyse", [Edit(replace(case, analysis=type(case.analysis).NO_MODEL))])
    library.close()
    command = ["--library", str(library.folder), "analyse", "one", "--full", "0:02"]
    assert (main(command, None), main([*command, "3"], None)) == (1, 0)
    assert "1 sighting in 1 frame" in capsys.readouterr().err
