import csv
import json
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from scrubline.domain.annotation import Draft, Moment, Relevance, Split, Standing
from scrubline.domain.errors import FormatError, LibraryError
from scrubline.domain.intervals import SECOND
from scrubline.library import Library
from scrubline.media.recording import Recording
from tests.cases import CHOLE, OPERATION, labels, write_case
from tests.videos import read_number, write_video

YES, NO, UNSURE = Relevance
FIRST, SECOND_PERSON = "First Labeller", "Second Labeller"
PHASES = labels((0, 20, "preparation"), (20, 40, "clipping and cutting"), (40, 60, "gallbladder packaging"))


def moment(case, start, end):
    return Moment(case.id, start * SECOND, end * SECOND)


@pytest.fixture
def query(library, tmp_path):
    library.import_files([write_case(tmp_path / "one.json", **OPERATION)])
    return library.write_query(library.create_query_set("set"), ["clipping"], case="one", by=FIRST)


def test_two_libraries_from_assignment_to_evaluation(library, models, tmp_path):
    study, truths = library.create_query_set("Study"), {}
    for number, name in enumerate(("Alpha Patient", "Beta Patient", "Gamma Patient")):
        write_video(tmp_path / f"{name}.mp4", 60, rate=1, first_number=60 * number)
        file = write_case(tmp_path / f"{name}.json", name, procedure=CHOLE, video=f"{name}.mp4", phases=PHASES)
        case = library.import_files([file])[0].case
        query = library.write_query(study, ["the clipping"], kind="direct", case=case, meaning="middle", by=FIRST)
        truths[query.id] = library.judge(query, moment(case, 20, 40), YES, by=FIRST).moment
    absent = library.write_query(study, ["the bone saw"], kind="absent", case=case, by=FIRST)
    library.judge(absent, None, YES, by=FIRST)
    library.export_assignment(study, sent := tmp_path / "a.scrubline-assignment", as_recorded=True)
    for query, candidate in library.queue(study, by=FIRST).waiting:
        library.judge(query, candidate, NO, by=FIRST)
    with zipfile.ZipFile(sent) as archive:
        text = archive.read("assignment.json").decode()
    assert [
        word for word in ("Patient", "Labeller", "relevant", "absent", "middle", str(tmp_path)) if word in text
    ] == []

    with Library(tmp_path / "other") as other:
        theirs = other.import_assignment(sent)
        queue = other.queue(theirs, by=SECOND_PERSON)
        assert (other.import_assignment(sent), other.queue(theirs, by=SECOND_PERSON)) == (theirs, queue)
        assert (other.items(theirs), queue.done, queue.unpooled) == ([], 0, ())
        assert sum(query.id in truths for query, _ in queue.waiting) == 9
        for query, candidate in queue.waiting:
            footage, order = other.footage(candidate), [case.id for case in library.cases()].index(candidate.case_id)
            with Recording(footage.videos) as recording:
                shown = read_number(recording.frame_at(candidate.start_us - footage.extent[0]).pixels)
            assert shown == 60 * order + candidate.start_us // SECOND
            slip = query.id in truths and order == 0 and candidate.start_us == 0
            other.judge(query, candidate, YES if slip or candidate == truths.get(query.id) else NO, by=SECOND_PERSON)
        other.export_results(theirs, back := tmp_path / "b.scrubline-results", by=SECOND_PERSON)

    assert len(library.import_results(back)) == len(queue.waiting)
    assert library.import_results(back) == []
    (agreement,) = library.agreement(study, tolerance_us=0)
    assert (agreement.items, agreement.overlap) == (len(queue.waiting), pytest.approx(6 / 7))
    assert 0.7 < agreement.kappa < 1
    assert library.version_so_far(study).left_out == 1
    (dispute,) = [item for item in library.items(study) if not item.outcome]
    library.settle(dispute, NO, by=FIRST)
    assert library.agreement(study, tolerance_us=0) == [agreement]

    version = library.freeze(study, by=FIRST)
    assert {one.query.id: one.answers for one in version.queries} == {absent.id: ()} | {
        k: (v,) for k, v in truths.items()
    }
    assert sorted(version.splits.values()) == sorted(Split)
    library.settle(dispute, YES, by=FIRST)
    assert library.versions(study) == [version]
    assert library.freeze(study, by=FIRST).splits == version.splits
    assert [one.rank for one in library.search_version(version)] == [1] * 4


def test_the_shared_queries_survive_import_and_export(library, shared, tmp_path):
    library.import_files(sorted((shared / "cases").glob("*.json")))
    source = shared / "queries" / "reasoning.jsonl"
    assert len(library.import_queries(source)) == 240
    assert library.import_queries(source) == []
    version = library.freeze("reasoning", by=FIRST)
    library.export_queries(version, out := tmp_path / "out.jsonl", identified=True)

    def rows(path):
        for row in map(json.loads, path.read_text("utf-8").splitlines()):
            answers = sorted(tuple(answer.values()) for answer in row["answers"])
            yield [row.get(key) for key in ("id", "kind", "case", "turns", "meaning")], answers

    assert list(rows(out)) == list(rows(source))
    held_out = {case for case, split in version.splits.items() if split != Split.TRAIN}
    assert not any(one.case_ids & held_out for one in version.of_split(Split.TRAIN))


def test_tables_name_nobody_and_keep_text_as_text(library, query, tmp_path):
    query, case = library.revise_query(replace(query, turns=("=1+1", "then")), by=FIRST), library.case("one")
    library.judge(query, moment(case, 400, 600), YES, trimmed=(410 * SECOND, 500_500_000), by=FIRST)
    library.judge(query, moment(case, 0, 40), NO, by=FIRST)
    version = library.freeze("set", by=FIRST)
    for suffix in ("csv", "qrels"):
        library.export_queries(version, tmp_path / f"q.{suffix}")
    assert (tmp_path / "q.qrels").read_text() == f"{query.id} 0 {case.id}:410-500.5 1\n{query.id} 0 {case.id}:0-40 0\n"
    row = next(csv.DictReader((tmp_path / "q.csv").read_text("utf-8-sig").splitlines()))
    assert (row["turn 1"], row["case"], row["end"]) == ("'=1+1", case.id, "500.5")


def test_undo_goes_back_through_one_persons_judgements_after_a_restart(library, query):
    clip = moment(library.case("one"), 400, 600)
    library.judge(query, clip, YES, by=FIRST)
    library.judge(query, clip, UNSURE, by=FIRST.upper())
    library.judge(query, clip, NO, by=SECOND_PERSON)
    library.close()
    with Library(library.folder) as again:
        assert again.undo_judgement(by=FIRST).relevance == YES
        assert again.undo_judgement(by=FIRST).relevance is None
        assert again.queue("set", by=FIRST).waiting == ((query, clip),)
        assert [one.relevance for one in again.own_judgements(query, by=SECOND_PERSON)] == [NO]
        with pytest.raises(LibraryError, match="no judgement to undo"):
            again.undo_judgement(by=FIRST)


def test_what_counts_as_a_difference(library, query):
    case = library.case("one")

    def disputed():
        return [item.moment for item in library.items("set") if not item.outcome]

    clip = library.judge(query, moment(case, 400, 600), YES, by=FIRST).moment
    library.judge(query, moment(case, 402, 600), YES, by=SECOND_PERSON)
    assert disputed() == []
    library.judge(query, clip, YES, trimmed=(450 * SECOND, 600 * SECOND), by=SECOND_PERSON)
    assert disputed() == [clip]
    library.judge(query, None, YES, by="Third")
    library.settle(library.items("set")[0], YES, trimmed=(420 * SECOND, 600 * SECOND), by=FIRST)
    assert library.version_so_far("set").queries[0].answers == (moment(case, 420, 600),)
    library.undo_judgement(by=FIRST)
    assert disputed() == [clip]


def test_new_words_do_not_inherit_what_others_said_of_the_old(library, query):
    clip = moment(library.case("one"), 400, 600)
    for name in (FIRST, SECOND_PERSON):
        library.judge(query, clip, YES, by=name)
    assert library.revise_query(replace(query, kind="Direct"), by=FIRST).id == query.id
    reworded = library.revise_query(replace(query, turns=("cutting",)), by=FIRST)
    assert library.queries("set") == [reworded]
    assert [one.author for one in library.items("set")[0].judgements] == [FIRST]


def test_a_draft_counts_only_once_a_person_accepts_it(library, query):
    clip = moment(library.case("one"), 400, 600)
    drafts = [Draft((words,), "direct", clip.case_id, (clip,), "", (), "a model") for words in ("good", "bad")]
    good, bad = library.add_drafts("set", drafts)
    assert library.version_so_far("set").queries == ()
    library.revise_query(replace(bad, standing=Standing.REJECTED), by=FIRST)
    library.revise_query(replace(good, turns=("better",), standing=Standing.ACCEPTED), by=FIRST)
    assert library.add_drafts("set", drafts) == []
    (kept,) = library.version_so_far("set").queries
    assert (kept.query.turns, kept.query.draft.model, kept.answers) == (("better",), "a model", (clip,))


def test_a_thumb_in_the_chat_is_a_judgement(library, query):
    clip = moment(library.case("one"), 400, 600)
    library.rate_result(["Clipping"], "one", clip, NO, by=FIRST)
    library.rate_result(["clipping"], "one", clip, YES, by=FIRST)
    assert [one.answers for one in library.version_so_far("From chat").queries] == [(clip,)]


def test_bad_input_is_refused_by_name_and_changes_nothing(library, query, tmp_path):
    case = library.case("one")
    for cause, attempt in {
        "say who is labelling": lambda: library.judge(query, moment(case, 0, 9), YES, by=" "),
        "within the case": lambda: library.judge(query, moment(case, 5000, 5001), YES, by=FIRST),
        "another case": lambda: library.judge(query, Moment("other", 0, 9), YES, by=FIRST),
        "between 1 and 20 turns": lambda: library.write_query("set", [" "], by=FIRST),
        "already a query set": lambda: library.create_query_set("SET"),
        "no query set 'unknown'": lambda: library.versions("unknown"),
        "no query is ready": lambda: library.freeze("set", by=FIRST),
    }.items():
        with pytest.raises(LibraryError, match=cause):
            attempt()
    lines = [{"id": name, "case": name, "turns": ["x"], "answers": []} for name in ("one", "missing")]
    (file := tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(FormatError, match="query missing: there is no case"):
        library.import_queries(file)
    with pytest.raises(FormatError, match="not an assignment"):
        library.import_assignment(file)
    file.write_text(json.dumps({"judgements": [{"query_id": "x", "moment": None, "relevance": "relevant"}]}))
    with pytest.raises(FormatError, match="another library"):
        library.import_results(file)
    judgement = {"query_id": query.id, "moment": None, "relevance": "relevant", "author": FIRST}
    file.write_text(json.dumps({"judgements": [judgement | {"at": "2026-01-02 10:00:00+00:00"}]}))
    with pytest.raises(FormatError, match="a time that Scrubline did not write"):
        library.import_results(file)
    assert (len(library.query_sets()), library.items("set")) == (1, [])


def test_known_names_leave_in_neither_an_assignment_nor_a_query_file(library, models, tmp_path):
    library.import_files([write_case(tmp_path / f"{name}.json", name, **OPERATION) for name in ("Okafor", "Zielinski")])
    library.set_details(["Okafor"], surgeon="Dr Varga")
    study = library.create_query_set("Varga on Okafor")
    query = library.write_query(study, ["clipping as in zielinski"], case="Okafor", meaning="ask Varga", by=FIRST)
    library.judge(query, moment(library.case("Okafor"), 400, 600), YES, by=FIRST)
    library.export_assignment(study, sent := tmp_path / "a.scrubline-assignment")
    library.export_queries(library.freeze(study, by=FIRST), out := tmp_path / "q.jsonl")
    for text in (sent.read_bytes().lower(), out.read_bytes().lower()):
        assert b"clipping as in [name]" in text
        assert [name for name in (b"okafor", b"zielinski", b"varga") if name in text] == []


def test_a_query_file_does_not_name_a_case_that_has_been_removed(library, tmp_path):
    (added,) = library.import_files([write_case(tmp_path / "a.json", "Okafor", **OPERATION)])
    study = library.create_query_set("Study")
    query = library.write_query(study, ["the clipping in okafor"], by=FIRST)
    library.judge(query, moment(added.case, 400, 600), YES, by=FIRST)
    version = library.freeze(study, by=FIRST)
    library.remove("Okafor")
    library.export_queries(version, out := tmp_path / "q.jsonl")
    assert json.loads(out.read_text())["turns"] == ["the clipping in [name]"]


def test_what_a_labeller_rewords_or_undoes_comes_back_in_any_order(library, query, models, tmp_path):
    clip, later = moment(library.case("one"), 400, 600), moment(library.case("one"), 0, 40)
    library.judge(query, clip, YES, by=FIRST)
    second = library.write_query("set", ["cutting"], case="one", by=FIRST)
    library.export_assignment("set", sent := tmp_path / "a.scrubline-assignment")
    files = [tmp_path / f"{number}.scrubline-results" for number in range(2)]
    with Library(tmp_path / "other") as other:
        other.import_assignment(sent)
        other.judge(query, clip, NO, by=SECOND_PERSON)
        other.export_results("set", files[0], by=SECOND_PERSON)
        other.undo_judgement(by=SECOND_PERSON)
        reworded = other.revise_query(replace(second, turns=("cutting the duct",)), by=SECOND_PERSON)
        other.judge(reworded, None, YES, by=SECOND_PERSON)
        other.export_results("set", files[1], by=SECOND_PERSON)
    library.import_results(files[0])
    here = library.judge(second, later, NO, by=SECOND_PERSON)
    for file in reversed(files):
        library.import_results(file)
    assert library.own_judgements(query, by=SECOND_PERSON) == []
    assert library.queries("set") == [query, second, reworded]
    assert library.undo_judgement(by=SECOND_PERSON).query_id == reworded.id
    assert library.last_judgement(by=SECOND_PERSON) == here


def test_a_checked_assignment_has_words_where_no_picture_may_or_can_be_shown(library, models, tmp_path):
    write_video(tmp_path / "room.mp4", 2, rate=1)
    fields = {"events": labels((0, 30, "out of body")), "phases": labels((500, 600, "gallbladder packaging"))}
    case = library.import_files([write_case(tmp_path / "a.json", video="room.mp4", **fields)])[0].case
    wanted = [moment(case, 0, 2), moment(case, 500, 600)]
    query = library.write_query(library.create_query_set("set"), ["anything"], case=case, by=FIRST)
    for one in wanted:
        library.judge(query, one, YES, by=FIRST)
    library.export_assignment("set", sent := tmp_path / "a.scrubline-assignment")
    with Library(tmp_path / "other") as other:
        assert set(wanted) <= {one for _, one in other.queue(other.import_assignment(sent), by=FIRST).waiting}
        hidden, beyond = map(other.footage, wanted)
        assert (hidden.videos, beyond.videos, beyond.text) == ([], [], "gallbladder packaging")


LABELLING = """
import sys
from scrubline.domain.annotation import Moment, Relevance
from scrubline.library import Library
library = Library(sys.argv[1])
(query,) = library.queries("set")
for second in range(900):
    library.judge(query, Moment(query.case_id, second * 10**6, (second + 1) * 10**6), Relevance.RELEVANT, by="x")
    print(second + 1, flush=True)
"""


def test_a_kill_in_the_middle_of_labelling_loses_at_most_that_action(library, query):
    library.close()
    with subprocess.Popen([sys.executable, "-c", LABELLING, library.folder], stdout=subprocess.PIPE) as child:
        lines = [child.stdout.readline() for _ in range(30)]
        child.send_signal(signal.SIGKILL)
        confirmed = int((lines + child.stdout.readlines())[-1])
    with Library(library.folder) as again:
        assert 30 <= confirmed <= len(again.own_judgements(query, by="x")) <= confirmed + 1 < 900


def test_a_corrected_query_file_replaces_its_earlier_answers(library, query, tmp_path):
    for start in (10, 500):
        row = {"id": 1, "case": "one", "turns": ["x"], "answers": [{"case": "one", "start": start, "end": start + 9}]}
        (tmp_path / "q.jsonl").write_text(json.dumps(row))
        library.import_queries(tmp_path / "q.jsonl")
    assert [one.answers for one in library.version_so_far("q").queries] == [(moment(library.case("one"), 500, 509),)]
