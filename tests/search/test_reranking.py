"""Whole searches with a reranker, and the rules by which it may change an answer."""

import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.annotation import Moment
from scrubline.domain.episodes import Episode
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.material import Example
from scrubline.domain.plan import Plan, Ref, Selector
from scrubline.domain.spans import Entry, OriginKind, Track
from scrubline.jobs.progress import ignore_progress
from scrubline.learning.reranker import train_reranker
from scrubline.library import Library
from scrubline.models.packs import Role, open_pack, read_pack
from scrubline.models.reranker import AROUND, CONFIG, WEIGHTS
from scrubline.search.answers import Hit
from scrubline.search.matching import Match
from scrubline.search.relate import Found
from scrubline.search.reranking import reordered
from scrubline.search.storyboard import Storyboard
from tests.cases import OPERATION, labels, write_case

DUCT = "hook dissecting the cystic duct"


@pytest.fixture(scope="module")
def taught(models, tmp_path_factory):
    """A library, and a reranker which has learned that the later, shorter dissection of the duct is the one meant."""
    folder = tmp_path_factory.mktemp("reranking")
    with Library(folder / "library") as library:
        library.import_files([write_case(folder / "1.json", "one", **OPERATION)])
        case = library.case("one")
        example = Example((DUCT,), "direct", case.id, (Moment(case.id, 330 * SECOND, 380 * SECOND),))
        material = library._material([case], 0, [example])
        train_reranker(ignore_progress, material, open_pack(Role.TEXT), folder, folder / "reranker", 15)
        yield library, read_pack(folder / "reranker")


def starts(answer):
    return [hit.start_us // SECOND for hit in answer.hits]


def test_it_breaks_a_tie_after_the_first_answer_and_can_be_taken_away(taught):
    library, pack = taught
    engine, text, firsts = library._search_engine(), open_pack(Role.TEXT), []
    engine.use(text, None)
    plain = library.conversation("one").ask(DUCT)
    engine.use(text, pack)
    reranked = library.conversation("one").ask(DUCT, first=firsts.append)
    assert (starts(plain)[:2], starts(reranked)[:2]) == ([50, 330], [330, 50])
    assert firsts == [plain]
    engine.use(text, None)
    assert library.conversation("one").ask(DUCT) == plain


@pytest.mark.parametrize(
    ("question", "expected"), [(f"first {DUCT}", [50]), (f"longest {DUCT}", [50]), ("stapling the stomach", [])]
)
def test_what_was_computed_stands(taught, question, expected):
    library, pack = taught
    library._search_engine().use(open_pack(Role.TEXT), pack)
    assert starts(library.conversation("one").ask(question))[:1] == expected


def test_the_index_grows_case_by_case_and_proposes_alternatives(taught, tmp_path):
    library, pack = taught
    engine = library._search_engine()
    engine.use(open_pack(Role.TEXT), pack)
    library.prepare_search()
    reranking = engine.indices.reranking
    before = set(reranking.index.keys)
    library.import_files([write_case(tmp_path / "2.json", "two", steps=labels((0, 60, "port placement")))])
    assert [case.name for case in reranking.unindexed()] == ["two"]
    library.prepare_search()
    assert set() < before < reranking.index.keys
    assert not reranking.unindexed()

    nearest = Hit(library.case("two").id, "two", 0, 60 * SECOND, "port placement", OriginKind.PERSON, 0.6, (), True)
    hits, _ = reranking.rerank(Plan(), engine.language.embed([DUCT, DUCT]), None, [nearest], [], [])
    assert all(hit.alternative for hit in hits)
    assert ("one", 330 * SECOND, OriginKind.MODEL) in [(hit.case_name, hit.start_us, hit.origin) for hit in hits]


def test_a_reranker_for_other_encoders_or_a_damaged_one_is_refused(taught, tmp_path):
    library, pack = taught
    engine, text = library._search_engine(), open_pack(Role.TEXT)
    with pytest.raises(ModelError, match="another text encoder"):
        engine.use(replace(text, key="other"), pack)
    assert engine.language.text == text
    copy = shutil.copytree(pack.folder, tmp_path / "copy")
    copied = read_pack(copy)
    (copy / CONFIG).write_text(json.dumps(json.loads((copy / CONFIG).read_text()) | {"frames_key": "other"}))
    with pytest.raises(ModelError, match="another frame encoder"):
        engine.use(text, copied)
    (copy / WEIGHTS).write_bytes((copy / WEIGHTS).read_bytes()[:-9])
    with pytest.raises(ModelError, match="damaged"):
        engine.use(text, read_pack(copy))


def test_frames_show_a_moment_and_what_lies_around_it(taught):
    library, _ = taught
    one = library._material([library.case("one")], 0).cases[library.case("one").id]
    board = Storyboard(one.case, one.twins, one.passages)
    phase, episode = (board.shot_at(Moment(one.case.id, a * SECOND, b * SECOND)) for a, b in ((400, 600), (330, 380)))
    assert (episode.number, episode.total, episode.longest, episode.shortest) == (1, 2, False, True)
    frames = board.frames([phase], library._search_engine().language.embed(board.texts))
    assert [board.texts[row - 1] for row in frames.words[0, :, 0]] == [
        *["calot triangle dissection"] * AROUND,
        *["clipping and cutting"] * 24,
        *["gallbladder dissection"] * AROUND,
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.floats(0, 1)), min_size=1, max_size=8))
def test_no_bonus_changes_the_order_within_a_counted_reading(rows):
    readings, bonuses = zip(*rows, strict=True)
    hits, matches = [], []
    for n, name in enumerate(readings):
        episode, selected = (
            Episode("c", Track.STEPS, n, n + 1, Entry(name), OriginKind.PERSON),
            name not in readings[:n],
        )
        matches.append(Match(Found(episode), 1 - n / 100, (name,), (None,), 1, selected))
        hits.append(Hit("c", "c", n, n + 1, name, OriginKind.PERSON, 1 - n / 100, (), n > 0))
    after, behind = reordered(Plan(target=Ref(selector=Selector.THIRD)), hits, matches, bonuses)
    for name in "ab":
        assert [hit.start_us for hit in after if hit.title == name] == [n for n, r in enumerate(readings) if r == name]
    assert [hit.alternative for hit in after] == [n > 0 for n in range(len(hits))]
    assert [match.found.episode.start_us for match in behind] == [hit.start_us for hit in after]
