import pytest

from scrubline import cli
from scrubline.domain.annotation import Moment, Relevance
from scrubline.domain.collection import Excerpt
from scrubline.domain.errors import LibraryError
from scrubline.library import policy
from tests.cases import CHOLE, OPERATION, write_case
from tests.videos import write_video


def test_every_route_out_obeys_the_policy(library, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(policy, "PATH", tmp_path / "policy.toml")
    write_video(tmp_path / "a.mp4", 10)
    case = library.import_files([write_case(tmp_path / "a.json", video="a.mp4", **OPERATION)])[0].case
    query = library.write_query(library.create_query_set("Study"), ["anything"], by="a")
    library.judge(query, Moment(case.id, 0, 10**6), Relevance.RELEVANT, by="a")
    version, out = library.freeze("Study", by="a"), tmp_path / "out"
    out.mkdir()
    screened = library.screen([Excerpt(case.id, 0, 100_000)], as_recorded=True)
    identified = [
        lambda: library.export_case(case, out / "a.json", identified=True),
        lambda: library.export_case(case, out / "a.pdf", as_recorded=True),
        lambda: library.export_times([case], out / "a.csv", identified=True),
        lambda: library.export_still(case, 0, out / "a.png", as_recorded=True),
        lambda: library.save_screened_still(screened, out / "a.png"),
        lambda: library.save_screened_video(screened, out / "a.mp4"),
        lambda: library.export_queries(version, out / "a.jsonl", identified=True),
    ]
    plain = [
        lambda: library.export_case(case, out / "a.vtt"),
        lambda: library.export_times([case], out / "a.csv"),
        lambda: library.export_clip(case, 0, 100_000, out / "a.mp4"),
        lambda: library.export_queries(version, out / "a.jsonl"),
        lambda: library.export_procedure(CHOLE, out / "a.scrubline-pack"),
        lambda: library.train_search(out / "trained"),
    ]
    for rule, routes in (("none", identified + plain), ("de-identified", identified)):
        policy.PATH.write_text(f"exports = '{rule}'")
        for route in routes:
            with pytest.raises(LibraryError, match="policy"):
                route()
    assert not list(out.iterdir())
    plain[0]()
    library.document(case, ".json")
    assert [entry.action for entry in library.audit()].count("export") == 1
    library.close()
    for command in (["twins", "one"], ["search", "anything", "--json"]):
        assert cli.main([*command, "--library", str(library.folder)], print) == 1
        assert "policy" in capsys.readouterr().err
