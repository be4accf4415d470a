"""From labelled videos to a trained model's captions in the window, and back."""

import json
from fractions import Fraction

import numpy as np
import pytest

from scrubline.cli import main
from scrubline.domain.caption_check import WRITTEN, Writer
from scrubline.domain.errors import LibraryError
from scrubline.domain.spans import Track
from scrubline.domain.video_language import Request, Use
from scrubline.jobs.worker import Worker
from scrubline.learning import jobs
from scrubline.library import video_language_shelf
from scrubline.models.video_language_pack import SIZES, Config
from scrubline_desktop.commands.captions import CaptionCommand
from tests.cases import labels, seconds, write_case
from tests.videos import write_video


@pytest.fixture
def cases(library, models, tmp_path, monkeypatch):
    """Jobs run in this process, which has torch loaded already, on a smaller model."""
    monkeypatch.setattr(Worker, "run", lambda _, job, report, cancel, *given: job(report, *given))
    for lowering in (
        "learning.jobs._stay_in_the_background",
        "analysis.captioning.give_way",
        "analysis.guessing.give_way",
    ):
        monkeypatch.setattr(f"scrubline.{lowering}", lambda: None)
    monkeypatch.setattr("scrubline.learning.course.give_way", lambda: None)
    monkeypatch.setattr(jobs, "_use_half_the_cores", lambda: None)
    monkeypatch.setitem(SIZES, "small", SIZES["small"].model_copy(update={"layers": 1, "frames": 1, "batch": 8}))
    for n in range(3):
        size = 128 + 2 * n, 96
        video = write_video(tmp_path / f"{n}.mp4", rate=Fraction(1, 10), frames=2, size=size, first_number=2**15 - 1)
        phases = labels((0, 10, "mixing"), (10, 20, "resting"))
        write_case(tmp_path / f"{n}.json", f"cake {n}", procedure="baking", phases=phases, video=video.name)
    library.import_files(sorted(tmp_path.glob("*.json")))
    library.save_procedure(library.draft_procedure("baking"))
    return library.cases()


def test_a_model_is_tested_writes_captions_and_is_taken_back(cases, library, user, tmp_path, monkeypatch):
    monkeypatch.setattr("scrubline.analysis.guessing._embedded", lambda texts: np.zeros((len(texts), 768)))
    case, commands = cases[0], user.window.commands
    user.state.open_case(case.id)
    user.wait(lambda: user.state.timeline)
    commands[CaptionCommand.CAPTIONER].trigger()
    user.notice("No captioner has passed its test")

    (pairs := tmp_path / "pairs.jsonl").write_text(
        json.dumps({"video": "2.mp4", "start": 0, "end": 2, "text": "Stir."})
    )
    outcome = library.train_video_language(Request(steps=80, pairs=(pairs,)))
    assert outcome.videos == 1, outcome.lines
    assert [one.adopted for one in outcome.findings] == [True, True]
    pack = video_language_shelf.serving(library.folder)["baking", Use.CAPTIONS]
    assert Config.of(pack).seen == (case.parts[0].content_id,)

    user.wait(commands[CaptionCommand.CAPTIONER].isEnabled)
    commands[CaptionCommand.CAPTIONER].trigger()
    assert user.window.caption_bar.stop.isVisible() and "Captions of" in user.window.caption_bar.message.text()
    user.notice("Wrote 2 captions")
    user.wait(lambda: user.state.timeline.spans(Track.CAPTIONS)[0].origin == WRITTEN[Writer.CAPTIONER])
    assert user.state.timeline.spans(Track.CAPTIONS)[1].entry.label == "The surgeon is in the resting phase of baking."
    user.wait(commands[CaptionCommand.TWIN].isEnabled)
    commands[CaptionCommand.TWIN].trigger()
    user.wait(lambda: user.state.timeline.spans(Track.CAPTIONS)[0].entry.label == "Mixing.")
    user.press("Ctrl+Z")
    user.wait(lambda: user.state.timeline.spans(Track.CAPTIONS)[0].origin == WRITTEN[Writer.CAPTIONER])

    assert seconds(library.guess_phases(case)) == [(0, 10, "mixing"), (10, 20, "resting")]
    assert "no better than the plain features" in library.teach("baking", seconds=0).notes[0]

    said = iter(["A 5 mm whisk stirs. And", "The  batter stands still. It is"])
    monkeypatch.setattr("scrubline.models.vlm.Vlm.write", lambda *_: next(said))
    assert library.caption(case, "vlm").text.endswith("failed the check: 1 stated a size.")
    assert [one.entry.label for one in library.timeline(case).spans(Track.CAPTIONS)] == [
        "Mixing.",
        "The batter stands still.",
    ]

    library.take_back_video_language()
    with pytest.raises(LibraryError, match="no captioner"):
        library.caption(case, "captioner")


def test_the_commands_name_what_is_lacking(tmp_path, capsys):
    def run(*words):
        return main(["--library", str(tmp_path / "own"), *words], None), "".join(capsys.readouterr())

    run("import", str(write_case(tmp_path / "a.json", phases=labels((0, 30, "mixing")))))
    assert run("caption", "one", "--by", "twin")[1].count("Mixing.") == 1
    for words, cause in (
        ("caption one --by vlm", "has no video"),
        ("caption one --between soon 9", "is not a time"),
        ("train video-language --adapt", "no video-language model to adapt"),
        ("train video-language --size paper", "needs the folders"),
        ("models video-language --back", "no video-language model has been trained"),
    ):
        code, said = run(*words.split())
        assert code and cause in said
