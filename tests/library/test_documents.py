import csv
import html
import io
import json
import re

import av
import pytest
from pypdf import PdfReader

from scrubline.cli import main
from scrubline.domain.errors import FormatError, LibraryError
from scrubline.domain.spans import Track
from scrubline.library.documents import SUFFIXES
from tests.cases import OPERATION, labels, write_case
from tests.videos import write_video

PERSON = {"kind": "person", "name": "Labeller Qwixote", "at": "2027-01-01T10:00:00"}
SECRETS = ("zzyzx", "7654321", "2026-03-14", "vrkljan", "qwixote", "2027-01-01", "tagged", "private", "xylo", "wombat")


def said(*texts, **fields):
    return [{"start": at, "end": at + 1, "text": text, **fields} for at, text in enumerate(texts)]


def readable(path):
    if path.suffix != ".pdf":
        return path.read_text("utf-8-sig")
    return "\n".join(page.extract_text() for page in PdfReader(path).pages)


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def named(library, tmp_path):
    write_video(tmp_path / "xylo_rec.mp4")
    path = write_case(
        tmp_path / "a.json",
        "Zzyzx 7654321",
        date="2026-03-14",
        surgeon="Dr Vrkljan",
        tags=["tagged"],
        source="A data set",
        video="xylo_rec.mp4",
        phases=[{"start": 0, "end": 2, "label": "closure by Vrkljan", "origin": PERSON}],
        events=[{"start": 0, "end": 1, "label": "ZZYZX moves", "origin": {"kind": "import", "name": "wombat.csv"}}],
        transcript=said("qwixote, is 7654321 on xylo_rec?", "It is 2026-03-14."),
        notes=said("private"),
    )
    return library.import_files([path])[0].case


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_document_says_whose_operation_it_was(library, named, tmp_path, suffix):
    library.export_case(named, out := tmp_path / f"out{suffix}", as_recorded=True)
    assert "closure by [name]" in readable(out).lower()
    assert not [secret for secret in SECRETS if secret in readable(out).lower()]
    library.export_case(named, out, identified=True, as_recorded=True)
    assert "Vrkljan" in readable(out)


def test_a_stripped_case_file_comes_back_to_its_case(library, named, tmp_path):
    before = library.timeline(named)
    library.export_case(named, out := tmp_path / "out.json")
    written = json.loads(out.read_text())
    assert (written["source"], written["phases"][0]["origin"]) == ("A data set", {"kind": "person"})
    (outcome,) = library.import_files([out])
    for field in ("id", "name", "parts", "date", "surgeon", "tags"):
        assert getattr(outcome.case, field) == getattr(named, field)
    assert library.timeline(named).spans(Track.NOTES, Track.PHASES) == before.spans(Track.NOTES, Track.PHASES)


@pytest.mark.parametrize(
    ("name", "surgeon", "text", "expected"),
    [
        ("x", "Dr Hook", "Hook please. Ask Dr Hook for the hook.", "Hook please. Ask [name] for the hook."),
        (
            "x",
            "Will Long",
            "Will, we will take a long bite. Ask Long.",
            "[name], we will take a long bite. Ask [name].",
        ),
        ("Difficult gallbladder 12", "", "Difficult bit: 12 mm of gallbladder", None),
        ("gallbladder dissection", "", "Gallbladder Dissection", None),
        (
            "JohnMuller_chole",
            "",
            "Mr Müller's chole; john is fine; Johnson",
            "Mr [name]'s chole; [name] is fine; Johnson",
        ),
        ("田中 太郎", "Иванов", "田中さん、ИВАНОВ", "[name]さん、[name]"),
    ],
)
def test_names_go_and_ordinary_words_stay(library, tmp_path, name, surgeon, text, expected):
    library.import_files([write_case(tmp_path / "a.json", name, surgeon=surgeon, transcript=said(text), **OPERATION)])
    written = json.loads(library.document(name, ".json"))
    assert written["transcript"][0]["text"] == (expected or text)
    assert [row["label"] for row in written["phases"]] == [row["label"] for row in OPERATION["phases"]]
    assert [row["subject"] for row in written["actions"]] == [row["subject"] for row in OPERATION["actions"]]


@pytest.mark.parametrize("suffix", [".vtt", ".srt"])
def test_subtitles_keep_text_as_text(library, tmp_path, suffix):
    texts = ("a\n\n2\n00:00:09,000 --> 00:00:10,000\nb", "<b>p</b> < 5 &amp; {\\an8}", "胆嚢")
    library.import_files([write_case(tmp_path / "a.json", transcript=said(*texts))])
    library.export_case("one", out := tmp_path / f"out{suffix}")
    with av.open(out) as player:
        cues = [(packet.pts * packet.time_base, bytes(packet).decode()) for packet in player.demux() if packet.size]
    plain = html.unescape if suffix == ".vtt" else lambda text: text.replace("\u2060", "")
    assert [(at, plain(text)) for at, text in cues] == [(n, text.replace("\n\n", "\n")) for n, text in enumerate(texts)]
    assert not any(re.search(r"-->|<b", text) for _, text in cues)


def test_captions_say_where_they_came_from(library, tmp_path):
    phases = [*labels((0, 5, "a")), {**labels((5, 9, "b"))[0], "origin": "model"}]
    library.import_files([write_case(tmp_path / "a.json", phases=phases, transcript=said("hello"))])
    assert re.findall(r"\[.*", library.document("one", ".srt").decode()) == ["[auto] A.", "[model\u2019s guess] B."]
    assert library.document("one", ".vtt", transcript=True) == b"WEBVTT\n\n00:00:00.000 --> 00:00:01.000\nhello\n"


def test_a_table_has_a_row_for_each_span_and_no_formula(library, tmp_path):
    events = labels((0, 1.5, "=1+1"), (2, 3, '@x,"y"\nz'), (4, 5, "-é"))
    library.import_files([write_case(tmp_path / "a.json", events=events, **OPERATION)])
    data = library.document("one", ".csv")
    rows = table(data)
    assert data.startswith(b"\xef\xbb\xbf")
    assert len(rows) == 3 + len(OPERATION["phases"]) + len(OPERATION["actions"])
    assert [(row["end"], row["label"]) for row in rows[5:8]] == [("1.5", "'=1+1"), ("3", '\'@x,"y"\nz'), ("5", "'-é")]
    assert [rows[8][key] for key in ("subject", "action", "origin")] == ["grasper", "retract", "import"]


def test_the_times_of_many_cases(library, named, tmp_path):
    library.import_files([write_case(tmp_path / "b.json", **OPERATION)])
    library.export_times(library.cases(), out := tmp_path / "times.csv")
    assert not [secret for secret in SECRETS if secret in readable(out).lower()]
    first, second = table(out.read_bytes())
    assert (first["instrument labels"], first["instrument: hook"], second["instrument: hook"]) == ("none", "", "357")
    assert table(library.times_document([named], identified=True))[0]["surgeon"] == "Dr Vrkljan"


def test_a_report(library, tmp_path):
    write_video(tmp_path / "v.mp4")
    phases = [*labels((0, 1, "preparation")), {**labels((1, 960, "clipping and cutting"))[0], "origin": "model"}]
    events = labels((1, 2, "Кровотечение #pagebreak() *x* $y$"))
    fields = OPERATION | {"phases": phases, "events": events, "video": "v.mp4"}
    library.import_files([write_case(tmp_path / "a.json", **fields), write_case(tmp_path / "b.json", "b", **OPERATION)])
    library.export_case("one", out := tmp_path / "out.PDF", as_recorded=True)
    pdf = PdfReader(out)
    text = " ".join(" ".join(page.extract_text() for page in pdf.pages).split())
    for expected in ("Against 1 other case", "(guess)", "Hook", "Кровотечение #pagebreak() *x* $y$", "as recorded"):
        assert expected in text
    assert sum(len(page.images) for page in pdf.pages) == 2
    assert set(pdf.metadata) <= {"/Title", "/Creator"}
    assert b"Date>" not in out.read_bytes()
    (tmp_path / "v.mp4").unlink()
    library.export_case("one", out := tmp_path / "out.pdf", as_recorded=True)
    assert "could not be read" in readable(out)


def test_what_cannot_be_written_is_refused(library, tmp_path):
    library.import_files([write_case(tmp_path / "a.json")])
    with pytest.raises(FormatError, match=r"out\.doc.*\.pdf"):
        library.export_case("one", tmp_path / "out.doc")
    with pytest.raises(LibraryError, match="no captions"):
        library.export_case("one", tmp_path / "out.vtt")
    with pytest.raises(FormatError, match="cannot be written"):
        library.export_case("one", tmp_path / "nowhere" / "out.pdf")
    assert not list(tmp_path.glob("out.*"))


def test_the_command_says_what_it_left_out(tmp_path, capsys):
    where = ["--library", str(tmp_path / "library")]
    main(["import", str(write_case(tmp_path / "a.json", phases=labels((0, 1, "a")))), *where], None)
    for flags, told in (([], True), (["--identified"], False)):
        capsys.readouterr()
        main(["export", "one", str(tmp_path / "out.json"), *flags, *where], None)
        assert ("--identified" in capsys.readouterr().err) == told
        assert (json.loads((tmp_path / "out.json").read_text())["case"] == "one") != told


def test_a_name_saved_into_a_procedure_is_still_a_name(library, tmp_path):
    phases = labels((0, 9, "Quimby takes over"))
    library.import_files([write_case(tmp_path / "a.json", procedure="mine", surgeon="Quimby", phases=phases)])
    library.save_procedure(library.draft_procedure("mine"))
    assert b"quimby" not in library.document("one", ".csv").lower()
