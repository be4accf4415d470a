import os
import stat
import threading
import time
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from scrubline.domain.errors import LibraryError
from scrubline.jobs.writing import whole_file
from scrubline.library import Library, safekeeping
from scrubline.store import backups, folder
from scrubline.store.errors import LibraryDamaged, LibraryTooNew
from tests.cases import OPERATION, write_case
from tests.store.test_format import stored


def add(library, name):
    return library.import_files([write_case(library.folder.parent / f"{name}.json", name, **OPERATION)])[0].case


def names(home):
    with Library(home) as library:
        return [case.name for case in library.cases()]


def loose(home):
    return [path for path in (home, *home.rglob("*")) if path.stat().st_mode & 0o077]


def test_a_library_that_does_not_open_is_restored_from_the_newest_sound_backup(library):
    add(library, "first")
    library.speech_corrections_file.write_text("heard,meant\n")
    library.back_up()
    add(library, "second")
    newest = library.back_up()
    library.close()
    library.speech_corrections_file.unlink()
    for home in (library.folder, newest.path):
        (home / "library.duckdb").write_bytes(b"ruined" * 9000)
    with pytest.raises(LibraryDamaged, match="scrubline restore"):
        Library(library.folder)
    Library.restore(library.folder)
    assert names(library.folder) == ["first"]
    assert library.speech_corrections_file.exists()
    assert (library.backups()[0].path / "library.duckdb").read_bytes().startswith(b"ruined")
    (library.folder / "library.duckdb").unlink()
    with pytest.raises(LibraryDamaged, match="lost its database"):
        Library(library.folder)


def test_a_restore_that_is_killed_half_way_is_finished_and_can_be_taken_back(library, monkeypatch):
    add(library, "first")
    library.back_up()
    add(library, "second")
    library.close()

    def die(path):
        if (library.folder / "library.duckdb.arriving").exists():
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(backups, "sync", die)
        Library.restore(library.folder)
    assert names(library.folder) == ["first"]
    Library.restore(library.folder, library.backups()[0])
    assert names(library.folder) == ["first", "second"]


def test_backups_come_by_themselves_when_due_and_only_after_a_change(library, monkeypatch):
    add(library, "first")
    assert not library.backups()
    os.utime(library.folder / "backups", (0, time.time() - 700))
    library._due_at = 0
    library.rename("first", "renamed")
    library.close()
    assert [one.reason for one in library.backups()] == ["automatic"]
    assert "backup" not in [thread.name for thread in threading.enumerate()]
    later = time.time() + 7200
    monkeypatch.setattr(safekeeping.time, "time", lambda: later)
    assert names(library.folder) == ["renamed"]
    assert len(library.backups()) == 1
    with Library(library.folder) as again:
        again.rename("renamed", "again")
    assert len(library.backups()) == 2


def test_old_backups_are_thinned(library):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    for hours in range(0, 24 * 60, 6):
        (library.folder / "backups" / f"{start + timedelta(hours=hours):%Y%m%dT%H%M%S.%fZ}-automatic").mkdir()
    library.back_up()
    kept = [one.at for one in library.backups()[1:]]
    assert len(kept) <= 9
    assert kept[0] - kept[2] == timedelta(hours=12) and kept[0] - kept[-1] > timedelta(14)


def test_a_migration_backs_up_first_and_the_library_becomes_private(tmp_path):
    with stored(3, tmp_path) as library:
        (backup,) = library.backups()
        assert backup.reason == "before-upgrade" and list(backup.path.glob("procedures/*/*/record.json"))
        with duckdb.connect(backup.path / "library.duckdb") as old:
            assert old.execute("SELECT max(version) FROM migrations").fetchall() == [(3,)]
        library.rename(library.cases()[0], "changed")
        assert not loose(library.folder)


def test_a_folder_with_other_things_in_it_keeps_its_own_permissions(tmp_path):
    (home := tmp_path / "mixed").mkdir()
    (home / "notes.txt").touch()
    for path, mode in ((home, 0o755), (home / "notes.txt", 0o644)):
        path.chmod(mode)
    with Library(home) as library:
        add(library, "first")
        library.back_up()
        assert {path.name for path in loose(home)} == {"mixed", "notes.txt"}


def test_a_file_is_private_until_it_is_whole(tmp_path):
    (out := tmp_path / "out").touch()
    out.chmod(0o640)
    with whole_file(out) as partial:
        assert stat.S_IMODE(partial.stat().st_mode) == 0o600
    assert stat.S_IMODE(out.stat().st_mode) == 0o640


def test_a_newer_library_is_refused_untouched_even_with_its_log_unfolded(library):
    library.close()
    with duckdb.connect(library.folder / "library.duckdb") as newer:
        newer.execute("PRAGMA disable_checkpoint_on_shutdown; INSERT INTO migrations VALUES (99)")
    before = {path.name: path.read_bytes() for path in library.folder.glob("library.duckdb*")}
    assert len(before) == 2
    with pytest.raises(LibraryTooNew):
        Library(library.folder)
    assert {path.name: path.read_bytes() for path in library.folder.glob("library.duckdb*")} == before


def test_the_check_rebuilds_what_is_derived_and_drops_damaged_caches(library):
    case = add(library, "first")
    library.add_span(case, "phases", 10_000_000, 50_000_000, "preparation")
    twins = library._derived.twins(case.id)
    assert library.check().lines == ["The library is sound: 1 case checked."]
    library._database.query("DELETE FROM twins WHERE start_us > 0")
    (features := library.folder / "cache" / "features" / "a").mkdir(parents=True)
    for path in (features / "0.npz", library.folder / "cache" / "labels-a.hnsw"):
        path.write_bytes(b"ruined")
    checked = library.check()
    assert (len(checked.mended), checked.problems, library._derived.twins(case.id)) == (2, (), twins)
    assert not [path for path in (library.folder / "cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize(("table", "mends"), [("passages", True), ("spans", False)])
def test_the_check_finds_a_ruined_block(library, table, mends):
    case = add(library, "first")
    database, passages = library._database, library._derived.passages_of([case.id])
    database.query("CHECKPOINT")
    ((block,),) = database.query(f"SELECT max(block_id) FROM pragma_storage_info('{table}')")
    with (library.folder / "library.duckdb").open("r+b") as file:
        file.seek(12_288 + block * 262_144 + 100)
        file.write(b"ruined")
    assert bool(library.check().problems) != mends
    if mends:
        assert library._derived.passages_of([case.id]) == passages
    else:
        with pytest.raises(LibraryDamaged):
            library.back_up()


def test_a_network_share_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    place = str(tmp_path / "the share").replace(" ", "\\040")
    (mounts := tmp_path / "mounts").write_text(f"a / ext4 rw 0 0\nb {place} cifs rw 0 0\nc {place}/usb vfat rw 0 0\n")
    monkeypatch.setattr(folder, "MOUNTS", mounts)
    with pytest.raises(LibraryError, match="network share"):
        Library(tmp_path / "the share" / "library")
    assert not (tmp_path / "the share").exists()
    assert not folder.on_network(tmp_path / "the share" / "usb" / "library")
    assert not folder.on_network(tmp_path / "the shared")


def test_a_second_opening_is_told_which_process_has_it(library):
    with pytest.raises(LibraryError, match=rf"It is a \w+ \(process {os.getpid()}\)"):
        Library(library.folder)
