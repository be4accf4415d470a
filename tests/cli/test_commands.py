import json
import pkgutil
import subprocess
import sys

import cv2
import pytest

from scrubline.cli.parser import build_parser
from tests.cases import OPERATION, write_case
from tests.videos import read_number, write_video


@pytest.fixture
def scrubline(tmp_path):
    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "scrubline_desktop.launcher", *arguments, "--library", "library"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert bool(done.returncode) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if fails else done.stdout

    return run


def test_add_rename_still_export_remove(scrubline, tmp_path):
    write_video(tmp_path / "a.mp4")
    assert scrubline("add", "a.mp4", "--no-analyse").endswith("\ta\n")
    scrubline("rename", "a", "b")
    scrubline("still", "b", "0:01.5", "out.png", "--as-recorded")
    assert read_number(cv2.imread(tmp_path / "out.png")) == 45
    scrubline("export", "b", "out.json", "--identified")
    assert json.loads((tmp_path / "out.json").read_text())["video"] == "a.mp4"
    scrubline("remove", "b")
    assert "no case 'b'" in scrubline("twins", "b", fails=True)
    assert (tmp_path / "a.mp4").exists()


def test_help_imports_nothing_but_the_parser():
    command = [sys.executable, "-X", "importtime", "-m", "scrubline_desktop.launcher", "train", "search", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    own = {name for name in loaded if name.startswith("scrubline.") and not name.startswith("scrubline.cli")}
    assert own == {"scrubline.domain", "scrubline.domain.errors"}
    assert not loaded & {"numpy", "psutil", "pydantic", "PySide6"}


def test_every_command_has_its_function():
    def commands(parser):
        groups = parser._subparsers._group_actions if parser._subparsers else []
        inner = [one for group in groups for own in group.choices.values() for one in commands(own)]
        return inner or [parser.get_default("run")]

    for run in commands(build_parser()):
        assert callable(pkgutil.resolve_name(f"scrubline.cli.{run}"))


def test_a_second_process_is_told(scrubline, library):
    assert "open in another Scrubline window or command" in scrubline("cases", fails=True)


def test_search_answers_a_question_and_a_file_of_them(scrubline, tmp_path, models):
    scrubline("import", write_case(tmp_path / "a.json", **OPERATION))
    first = json.loads(scrubline("search", "clipping the cystic duct", "--json"))["results"][0]
    assert (first["case"], first["start"], first["end"], first["origin"]) == ("one", 410, 440, "import")

    queries = [{"id": "a", "case": "nobody", "turns": ["x"]}, {"id": "b", "case": "one", "turns": ["liver cautery"]}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, queries)))
    assert "query a: there is no case" in scrubline("search", "--queries", "in.jsonl", "--out", "out.jsonl", fails=True)
    failed, answered = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert (failed["results"], answered["id"], answered["results"][0]["start"]) == (None, "b", 810)


def test_missing_models_are_named_with_the_cure(scrubline, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path / "none"))
    write_video(tmp_path / "a.mp4")
    assert "scrubline models fetch" in scrubline("add", "a.mp4", fails=True)
    assert "not run" in scrubline("cases")
