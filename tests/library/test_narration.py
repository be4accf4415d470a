import json
import threading

import numpy as np
import pytest

from scrubline.analysis.narration import Transcriber
from scrubline.domain.errors import Cancelled
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import OriginKind, Track
from scrubline.library.intake import read_file
from scrubline.media import speech_sound
from scrubline.models.packs import Role
from tests.narrated import noises, sound_of, subrip, word_error_rate, write_narrated

LINES = {2: "There is some bleeding, so please give me suction.", 9: "Thank you Jennifer, that is much better."}


def transcript(library, case):
    spans = library.timeline(case).spans(Track.TRANSCRIPT)
    return [(span.start_us / SECOND, span.end_us / SECOND, span.entry.label) for span in spans]


def silent(path, seconds=6, **options):
    return write_narrated(path, None, seconds=seconds, **options)


def test_speech_is_transcribed_searched_corrected_and_exported(library, models, tmp_path):
    parts = [silent(tmp_path / "op_1.mp4", 40), write_narrated(tmp_path / "op_2.mp4", sound_of(14, LINES))]
    (tmp_path / "op_1.srt").write_text(subrip((1, 3, "The suction tubing is kinked.")))
    case = library.add_videos(parts, "Jennifer Example")[0].case
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        library.transcribe(case, lambda _: cancel.set(), cancel)

    assert library.transcribe(case, if_needed=True) == 2
    _, *heard = transcript(library, case)
    assert [start for start, _, _ in heard] == pytest.approx([42, 49], abs=0.5)
    assert word_error_rate(" ".join(LINES.values()), " ".join(text for _, _, text in heard)) <= 0.2
    assert library.transcribe(case, if_needed=True) is None
    for question, second, kind in (("when is suction asked for", 43, "model"), ("kinked tubing", 2, "import")):
        hits = library.conversation(case).ask(question).hits
        assert any(hit.start_us <= second * SECOND < hit.end_us and hit.origin == kind for hit in hits[:2])

    library.add_span(case, Track.NOTES, 52 * SECOND, 53 * SECOND, "More suction.", by="a tester")
    before, shipped = transcript(library, case), library.speech_corrections()
    assert library.set_speech_corrections(shipped | {"suction": "the sucker"}) == 1
    assert ["the sucker" in text for _, _, text in transcript(library, case)] == [False, True, False]
    assert library.timeline(case).spans(Track.NOTES)[0].entry.label == "More suction."
    library.export_case(case, out := tmp_path / "out.json")
    exported = [one["text"] for one in json.loads(out.read_text())["transcript"]]
    assert len(exported) == 3 and "[name]" in exported[2] and "Jennifer" not in out.read_text()

    library.speech_corrections_file.unlink()
    assert library.apply_speech_corrections(if_edited=True) == 1
    assert transcript(library, case) == before


def test_noise_gives_nothing_and_no_step_to_undo(library, models, tmp_path):
    sound = np.concatenate([*noises(4).values(), sound_of(4, {})])
    case = library.add_videos([write_narrated(tmp_path / "noise.mp4", sound)])[0].case
    assert library.transcribe(case) == 0
    assert library.last_change() == "Add"


def test_a_stopped_transcription_resumes_with_true_times(models, tmp_path, monkeypatch):
    monkeypatch.setattr(speech_sound, "BLOCK_SECONDS", 12)
    part = read_file(write_narrated(tmp_path / "a.mkv", sound_of(24, {19: LINES[2]}), first=7)).part

    def stop(_):
        raise Cancelled

    transcriber, reached = Transcriber(models[Role.SPEECH], tmp_path / "cache", "en"), []
    with pytest.raises(Cancelled):
        transcriber.sentences(part, stop)
    stopped_us = transcriber.done_us(part)
    (heard,) = transcriber.sentences(part, reached.append)
    assert 0 < stopped_us < reached[0] and reached[-1] == part.duration_us
    assert heard.start_us / SECOND == pytest.approx(19, abs=0.5) and "bleeding" in heard.text


@pytest.mark.parametrize(("name", "first"), [("a.mp4", 0), ("a.mkv", 5)])
def test_subtitles_inside_a_video_are_read(library, tmp_path, name, first):
    cues = [(1, 2.5, "Clip, then cut é"), (4, 5, "Two\nlines")]
    case = library.add_videos([write_narrated(tmp_path / name, sound_of(6, {}), cues=cues, first=first)])[0].case
    assert transcript(library, case) == cues
    assert {span.origin.kind for span in library.timeline(case).spans(Track.TRANSCRIPT)} == {OriginKind.IMPORT}
    assert library.transcribe(case) is None


def test_the_best_readable_sidecar_is_taken_and_a_bad_one_reported(library, tmp_path):
    video = silent(tmp_path / "op [1].mp4")
    (tmp_path / "op [1].srt").write_text("1\n00:00:01,000 --> soon\nBroken\n")
    (tmp_path / "op [1].de.srt").write_text(subrip((1, 2, "Hallo")))
    (tmp_path / "OP [1].en-GB.VTT").write_text("WEBVTT\n\n00:01.000 --> 00:09.000\nHello\n")
    (added,) = library.add_cases(library.propose_cases([video]).proposals)
    assert transcript(library, added.case) == [(1, 6, "Hello")]
    assert "op [1].srt, line 2" in added.warnings[0]

    library.rename(added.case, "renamed")
    library.add_videos([video])
    assert library.last_change() != "Add"
    (tmp_path / "op [1].srt").write_text(subrip((2, 3, "Mended")))
    library.add_videos([video])
    assert transcript(library, added.case) == [(2, 3, "Mended")]


def test_another_videos_subtitles_are_not_taken(library, tmp_path):
    silent(tmp_path / "op.cam.mp4", 4)
    (tmp_path / "op.cam.srt").write_text(subrip((1, 2, "Hello")))
    assert transcript(library, library.add_videos([silent(tmp_path / "op.mp4")])[0].case) == []
