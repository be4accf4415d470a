import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.analysis.narration import without_loops
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import SECOND
from scrubline.domain.speech import Corrector, Said, rejoined, sentences, spread
from scrubline.formats.speech_corrections import corrections, read_corrections, save_corrections
from scrubline.models.speech import is_speech

QUICK = settings(derandomize=True, max_examples=40, deadline=None)


def said(*rows):
    return [Said(round(start * SECOND), round(end * SECOND), text) for start, end, text in rows]


def test_sentences_end_at_punctuation_and_pauses():
    words = said((0, 1, " Dr."), (1, 2, " X"), (2, 3, " clips."), (3, 4, " Then"), (4, 5, " cut"), (9, 10, " here"))
    assert sentences(words) == said((0, 3, "Dr. X clips."), (3, 5, "Then cut"), (9, 10, "here"))


def test_a_first_word_timed_before_a_pause_joins_its_sentence():
    words = said((0, 1, " Done."), (1, 2, " In"), (9, 10, " theatre."))
    assert sentences(rejoined(words)) == said((0, 1, "Done."), (8.75, 10, "In theatre."))


@QUICK
@given(st.text("ab ,.?\n", max_size=60), st.integers(1, 100))
def test_sentences_keep_every_word_in_order_and_in_time(text, seconds):
    found = sentences(spread(SECOND, (1 + seconds) * SECOND, text))
    assert " ".join(one.text for one in found).split() == text.split()
    edges = [SECOND, *(time for one in found for time in one[:2]), (1 + seconds) * SECOND]
    assert edges == sorted(edges)


def test_whispers_own_signs_and_its_loops():
    assert is_speech(0.1, -0.8, 1.4)
    assert not any(is_speech(*signs) for signs in [(0.9, -0.8, 1.4), (0.1, -1.3, 1.4), (0.1, -0.1, 3)])
    assert len(list(without_loops(said(*((n, n + 1, "Thank you.") for n in range(9)))))) == 2
    assert len(list(without_loops(said(*((5 * n, 5 * n + 1, "Clip.") for n in range(9)))))) == 9


def test_corrections_take_whole_words_once():
    correct = Corrector({"duck": "duct", "sistic duck": "cystic duct", "duct": "tube", "don": "Don", "a+b": r"\1"})
    assert (
        correct("Sistic-duck, ducks, the duck's end. I don't a+b") == r"Cystic duct, ducks, the duct's end. I don't \1"
    )
    assert Corrector({})("as it was") == "as it was"


@pytest.mark.parametrize(
    "data",
    [
        b"heard,meant\ntruck are,trocar\n",
        b"\xef\xbb\xbfOur terms;;\r\n\r\nNote; Meant ;HEARD\r\nx;trocar;truck  are\r\n;;\r\n",
        "heard\tmeant\r\ntruck are\ttrocar".encode("utf-16"),
    ],
)
def test_the_table_is_read_as_people_save_it(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    assert read_corrections(tmp_path / "t.csv") == {"truck are": "trocar"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,b", "header"), ("heard,meant\na", "line 2: both"), ("heard,meant\na,b\nA,c", "line 3: 'A' is already")],
)
def test_a_fault_in_the_table_is_named(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(FormatError, match=cause):
        read_corrections(tmp_path / "t.csv")


@QUICK
@given(st.text("a=#\"',;", min_size=1, max_size=4), st.text("é=#\"',;", min_size=1, max_size=4))
def test_a_saved_table_comes_back(tmp_path_factory, heard, meant):
    table = dict(list(corrections().items())[1:]) | {heard: f"{meant}z"}
    save_corrections(path := tmp_path_factory.mktemp("table") / "t.csv", table)
    assert corrections(path) == table
