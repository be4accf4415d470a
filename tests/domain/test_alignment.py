from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.alignment import align, carry, link_at, stage_at, stages_of
from scrubline.domain.spans import Entry, Origin, OriginKind, Span, Track


def stages(rows):
    spans = [Span(Track.PHASES, start, end, Entry(name), Origin(OriginKind.IMPORT)) for start, end, name in rows]
    return stages_of(sorted(spans, key=lambda span: span.range))


ROWS = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 12), st.sampled_from("abc")), max_size=8)
STAGES = ROWS.map(lambda rows: stages((1000 * start, 1000 * (start + length), name) for start, length, name in rows))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(STAGES, STAGES)
def test_every_moment_of_a_shared_phase_has_a_partner_in_that_phase(first, second):
    links = align(first, second)
    for time_us in range(0, 52_000, 499):
        stage, link = stage_at(first, time_us), link_at(links, time_us)
        assert bool(link) == bool(stage and stage.name in {other.name for other in second})
        if link:
            there_us = carry(time_us, link.first, link.second)
            assert stage_at(second, there_us).name == stage.name
            assert link_at(links, there_us, second=True) == link


def test_repeats_pair_in_turn_or_are_shared_out():
    twice = stages([(0, 10, "a"), (10, 20, "b"), (20, 50, "A")])
    again = stages([(0, 5, "b"), (5, 8, "a"), (9, 10, "a")])
    assert [link[1:] for link in align(twice, again)] == [((0, 10), (5, 8)), ((10, 20), (0, 5)), ((20, 50), (9, 10))]
    assert [link[1:] for link in align(twice, stages([(0, 80, "a")]))] == [((0, 10), (0, 20)), ((20, 50), (20, 80))]
