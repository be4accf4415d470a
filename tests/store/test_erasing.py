import shutil
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from scrubline.domain.annotation import Moment, Relevance
from scrubline.domain.collection import Excerpt
from scrubline.domain.errors import LibraryError
from scrubline.library import Library, erasing, policy, retention
from scrubline.store.cases import Edit
from scrubline.store.conversations import ConversationStore
from scrubline.store.database import Database
from tests.cases import OPERATION, labels, write_case
from tests.store.test_format import stored
from tests.store.test_safekeeping import add, names
from tests.videos import write_video

MARK = "qzmarkerqz"


def holding(home, text):
    """Every file with the text in its bytes, and every database with it in a row, which may be compressed."""
    found = [path for path in home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
    for path in home.rglob("library.duckdb"):
        with closing(Database(path.parent)) as database:
            found += [(path, table) for table in database.tables() if text in str(database.query(f"FROM {table}"))]
    return found


@pytest.fixture
def marked(library, tmp_path):
    """A case with the marker wherever text can go, beside one that must stay."""
    other = add(library, "other")
    video = write_video(tmp_path / f"{MARK}.mp4", 5)
    said = [{"start": 1, "end": 2, "text": f"{MARK} said"}]
    fields = {"video": video.name, "phases": labels((0, 9, f"{MARK} phase")), "transcript": said, "surgeon": MARK}
    case = library.import_files([write_case(tmp_path / "marked.json", f"{MARK} case", **fields)])[0].case
    library.add_span(case, "notes", 0, 1_000_000, f"{MARK} note")
    library.create_collection("Best", [Excerpt(case.id, 0, 100_000, MARK), Excerpt(other.id, 0, 100_000, "stays")])
    study, here, there = library.create_query_set("Study"), Moment(case.id, 0, 10**6), Moment(other.id, 0, 10**6)
    library.judge(library.write_query(study, [MARK], by="a", case=case), here, Relevance.RELEVANT, by="a")
    wide = library.write_query(study, ["anywhere"], by="a")
    for moment in (here, there):
        library.judge(wide, moment, Relevance.RELEVANT, by="a")
    library.freeze(study, by="a")
    talk = ConversationStore(library._database)
    for scope, record in (([case.id], MARK), (None, case.id), (None, f"then {MARK}"), ([other.id], "stays")):
        talk.append(scope, record)
    for name in (f"features/{case.parts[0].content_id}/a/0.npz", "speech/a.json", "passages-a.hnsw"):
        (path := library.folder / "cache" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(MARK)
    library.back_up()
    library.rename(case, f"{MARK} renamed")
    return case


def assert_erased(library, case):
    library.close()
    assert not holding(library.folder, MARK)
    assert {path.name for path in holding(library.folder, case.id)} == {"audit.log", "erased.json"}
    assert (library.folder.parent / f"{MARK}.mp4").exists()


def test_no_byte_of_an_erased_case_is_left_and_the_rest_is_whole(library, marked, tmp_path):
    shutil.copytree(library.backups()[0].path, away := tmp_path / library.backups()[0].name)
    assert len(holding(away, MARK)) > 5
    assert "Video files are never touched" in library.erase(marked).lines[1]
    (query,) = library.queries("Study")
    (version,) = library.versions("Study")
    assert [len(one.answers) for one in version.queries] == [1] == [len(library.own_judgements(query, by="a"))]
    assert [clip.title for clip in library.collection("Best").excerpts] == ["stays"]
    assert ConversationStore(library._database).read([library.case("other").id]) == ["stays"]
    assert [library.undo(), library.undo(), library.last_change()] == ["New collection", "Import", None]
    assert_erased(library, marked)

    shutil.copytree(away, library.backups()[0].path, dirs_exist_ok=True)
    Library.restore(library.folder)
    assert names(library.folder) == ["other"]


def test_a_removed_case_is_erased_by_an_erase_that_is_killed(library, marked, monkeypatch):
    library.remove(marked)
    assert [case.name for case in library.removed_cases()] == [f"{MARK} renamed"]
    (broken := library.back_up().path / "library.duckdb").write_text(MARK)

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasing, "_erase_backup", die)
        library.erase(f"{MARK} renamed")
    library.close()
    assert names(library.folder) == ["other"]
    assert_erased(library, marked)
    assert not broken.exists()


def test_features_of_a_video_that_another_case_has_stay(library, marked):
    library._store.commit("Add", [Edit(replace(marked, id="twin", name="twin"), [])])
    library.erase(marked)
    assert list(library.folder.glob("cache/features/*/a/0.npz"))


def test_teachs_records_and_an_older_backup_lose_the_case(tmp_path):
    with stored(3, tmp_path) as library:
        case = library.case("c0")
        assert holding(library.folder / "procedures", case.id)
        assert library.erase(case).models == ("the model of mine",)
        assert (library.last_lesson("mine"), library.model_source("mine")) == (None, "taught")
        assert len(library.backups()) == 1
    assert {path.name for path in holding(library.folder, case.id)} == {"audit.log", "erased.json"}


def test_search_works_on_after_an_erase(library, models):
    add(library, "gone")
    kept = library.import_files([write_case(library.folder.parent / "kept.json", "kept", **OPERATION)])[0].case
    assert library.conversation(kept=True).ask("clipping the cystic duct").hits
    library.erase("gone")
    assert not list(library.folder.glob("cache/*.hnsw"))
    talk = library.conversation(kept=True)
    assert not talk.exchanges
    assert {hit.case_id for hit in talk.ask("clipping the cystic duct").hits} == {kept.id}


def test_the_audit_log_holds_ids_and_no_names(library):
    case = add(library, MARK)
    library.timeline(case)
    library.timeline(case)
    library.rename(case, f"{MARK} again")
    library.permit_export([case], identified=True)
    library.remove(case)
    library.erase_removed()
    actions = ["add", "open", "edit", "export-identified", "remove", "erase"]
    assert [(entry.action, entry.case_id) for entry in library.audit()] == [(one, case.id) for one in actions]
    assert MARK not in (library.folder / "audit.log").read_text()


@pytest.fixture
def rules(tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "PATH", tmp_path / "policy.toml")
    return policy.PATH


@pytest.mark.parametrize("text", ["exports = ", "export = 'any'", "retention_days = 0", "retention_days = true"])
def test_an_unreadable_policy_forbids_exports_and_erases_nothing(rules, text):
    rules.write_text(text)
    found = policy.read_policy()
    assert "mends the policy file" in found.refusal(identified=False)
    assert found.retention_days is None


def test_retention_gives_its_whole_notice_and_then_erases(library, rules, monkeypatch):
    def on_day(day):
        monkeypatch.setattr(retention, "_now", lambda: datetime.now(UTC) + timedelta(day))
        return library.apply_retention()

    case = add(library, "old")
    assert not on_day(9999).notice
    rules.write_text("retention_days = 30\nnotice_days = 7\nexports = 'de-identified'")
    with pytest.raises(LibraryError, match="only de-identified"):
        library.permit_export([case], identified=True)
    assert not on_day(22).notice
    assert "1 case will be erased" in on_day(100).notice
    assert list(on_day(106).coming) == [case.id]
    assert on_day(107.1).erased == 1
    assert (library.cases(), library.audit()[-1].action, on_day(200).notice) == ([], "erase-by-policy", "")
