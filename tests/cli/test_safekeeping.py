import pytest

from scrubline import cli
from tests.cases import OPERATION, write_case


@pytest.fixture
def scrubline(tmp_path, capsys):
    def run(*arguments, fails=False):
        status = cli.main([*map(str, arguments), "--library", str(tmp_path / "library")], print)
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        return err if fails else out

    return run


def test_back_up_restore_check_erase_and_audit(scrubline, tmp_path):
    assert "there is no library" in scrubline("check", fails=True)
    scrubline("import", write_case(tmp_path / "a.json", **OPERATION))
    assert scrubline("backup") == scrubline("backup", "--list")
    (tmp_path / "library" / "library.duckdb").write_bytes(b"")
    assert "scrubline restore" in scrubline("cases", fails=True)
    assert "with 1 case" in scrubline("restore")
    assert "is sound" in scrubline("check")
    assert "add --yes" in scrubline("erase", "one", fails=True)
    assert "Video files are never touched" in scrubline("erase", "one", "--yes")
    assert [line.split("\t")[2] for line in scrubline("audit").splitlines()] == ["add", "restore", "erase"]
