from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import SECOND, merge, overlap
from scrubline.domain.plan import Relation, Selector
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, OriginKind, Track
from scrubline.search.relate import Found, relate, select

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
ranges = st.lists(st.tuples(st.integers(0, 900), st.integers(1, 90)).map(lambda p: (p[0], p[0] + p[1])), max_size=6)


def episodes(name, pieces):
    entry = Entry.parse(name)
    return [Episode("c", Track.ACTIONS, a * SECOND, b * SECOND, entry, OriginKind.IMPORT) for a, b in merge(pieces)]


@seeded
@given(ranges, ranges, st.sampled_from([one for one in Relation if one not in (Relation.NOT, Relation.BETWEEN)]))
def test_every_result_is_part_of_a_target_and_truly_stands_in_the_relation(own, others, relation):
    targets, anchors = episodes("a", own), episodes("b", others)
    for episode, related, _ in relate(relation, [Found(one) for one in targets], [anchors], Procedure("")):
        assert any(one.start_us <= episode.start_us < episode.end_us <= one.end_us for one in targets)
        holds = {
            Relation.DURING: related and all(overlap(episode.range, one.range) for one in related),
            Relation.WITHOUT: not any(overlap(episode.range, one.range) for one in anchors),
            Relation.NEVER: not anchors,
            Relation.RESPONSE: related and episode.start_us >= related[0].start_us,
            **dict.fromkeys([Relation.AFTER, Relation.NEXT], related and episode.start_us >= related[0].end_us),
        }
        assert holds.get(relation, related and episode.end_us <= related[0].start_us)


def test_selectors_count_from_either_end_and_find_nothing_past_it():
    three = episodes("a", [(0, 5), (10, 40), (50, 52)])
    picked = {selector: select(selector, three) for selector in Selector}
    assert picked == {
        **{"first": [0], "second": [1], "third": [2], "fourth": [], "fifth": [], "sixth": []},
        **{"last": [2], "penultimate": [1], "longest": [1], "shortest": [2], "again": [1, 2], "all": [0, 1, 2]},
    }
    assert select(Selector.PENULTIMATE, three[:1]) == []


def test_a_cause_is_what_the_pack_pairs_with_it_rather_than_what_came_last():
    before = [Found(one) for one in episodes("s/nick/x", [(0, 10)]) + episodes("s/look/y", [(20, 30)])]
    anchors = [episodes("s/seal/z", [(40, 50)])]
    pack = Procedure("", prompts=((Entry.parse("/nick/"), Entry.parse("/seal/")),))
    causes = [relate(Relation.CAUSE, before, anchors, known)[0].episode.entry.action for known in (pack, Procedure(""))]
    assert causes == ["nick", "look"]
