import json
from dataclasses import replace

import pytest

from scrubline import cli
from scrubline.domain.annotation import Relevance, Standing
from scrubline.library import Library
from tests.cases import OPERATION, write_case


@pytest.fixture
def labels(tmp_path, capsys):
    def run(*arguments, library="here", fails=""):
        code = cli.main(["--library", str(tmp_path / library), "labels", *map(str, arguments)], None)
        out, err = capsys.readouterr()
        assert (code, fails in err) == (bool(fails), True), err
        return [line.split("\t") for line in out.splitlines()]

    with Library(tmp_path / "here") as library:
        library.import_files([write_case(tmp_path / "one.json", "Alpha Patient", **OPERATION)])
    return run


def test_from_drafts_to_evaluation(labels, models, tmp_path):
    drafts = labels("draft", "Study", "Alpha Patient", "--most", 2)
    assert [row[:2] for row in drafts] == [["Alpha Patient", "multi-turn"], ["Alpha Patient", "direct"]]
    assert labels("draft", "study", "Alpha Patient", "--most", 2) == []
    assert labels("list")[0][1:] == ["Study", "queries: 0", "drafts: 2", "not frozen"]
    with Library(tmp_path / "here") as library:
        for query in library.queries("Study", Standing.DRAFT):
            library.revise_query(replace(query, standing=Standing.ACCEPTED), by="First")
        answers = {item.moment for item in library.items("Study")}
    assert labels("freeze", "Study", "--by", "First")[0][::4] == ["v1", "left out: 0"]

    labels("assign", "Study", sent := tmp_path / "a.scrubline-assignment")
    assert labels("import", sent, library="there")[0][1:] == ["Study", "queries: 2"]
    with Library(tmp_path / "there") as library:
        waiting = library.queue("Study", by="Second").waiting
        for query, moment in waiting:
            relevance = Relevance.RELEVANT if moment in answers else Relevance.NOT_RELEVANT
            library.judge(query, moment, relevance, by="Second")
    labels("results", "Study", back := tmp_path / "b.scrubline-results", "--by", "Second", library="there")
    assert labels("import", back) + labels("import", back) == [[f"new judgements: {n}"] for n in (len(waiting), 0)]
    assert labels("agreement", "Study", "--tolerance", "0,5")[1][:2] == ["First", "Second"]

    labels("export", "Study", out := tmp_path / "q.jsonl", "--version", "V1")
    assert "Alpha" not in out.read_text()
    labels("export", "Study", out, "--identified")
    assert [json.loads(line)["case"] for line in out.read_text().splitlines()] == ["Alpha Patient"] * 2
    assert labels("import", out) == [["new queries: 2"]]
    assert [row[0].split()[:2] for row in labels("eval", "Study")[2:]] == [["direct", "1"], ["multi-turn", "1"]]


def test_failures_name_their_cause(labels, tmp_path):
    labels("draft", "Study", "nobody", fails="there is no case")
    labels("draft", "Study", "Alpha Patient", "--most", 0, fails="between 1 and")
    assert labels("list") == []
    labels("import", tmp_path / "one.json", fails="must end in .jsonl")
    labels("eval", "Study", fails="no query set")
    labels("draft", "Study", "Alpha Patient")
    labels("export", "Study", tmp_path / "q.csv", fails="no frozen version")
    labels("agreement", "Study", fails="no two people")
    labels("agreement", "Study", "--tolerance", "soon", fails="not a time")
    labels("freeze", "Study", "--by", "First", fails="no query is ready")
