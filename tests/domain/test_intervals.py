from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.intervals import SECOND, clock, merge, runs, subtract
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, Span, Track, resolve, spans_of
from scrubline.domain.twin import build_twins

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
ranges = st.tuples(st.integers(0, 60), st.integers(1, 25)).map(lambda pair: (pair[0], pair[0] + pair[1]))
IMPORT = Origin(OriginKind.IMPORT)


def points(pieces):
    return {point for start, end in pieces for point in range(start, end)}


@seeded
@given(st.lists(ranges))
def test_merging_keeps_every_point_and_leaves_real_gaps(pieces):
    merged = merge(pieces)
    assert points(merged) == points(pieces)
    assert all(a[1] < b[0] for a, b in pairwise(merged))


@seeded
@given(ranges, st.lists(ranges))
def test_subtracting_is_the_set_difference(whole, holes):
    assert points(subtract(whole, holes)) == points([whole]) - points(holes)


@seeded
@given(st.lists(st.integers(0, 2), min_size=1), st.integers(0, 2))
def test_runs_tile_the_grid_up_to_the_end(values, short):
    end = 3 * len(values) - short
    found = runs(values, 3, end)
    assert [value for (start, stop), value in found for _ in range(start, stop)] == [values[t // 3] for t in range(end)]


@seeded
@given(st.lists(st.tuples(st.sampled_from(OriginKind), ranges, st.lists(ranges, max_size=3)), max_size=5))
def test_the_highest_and_latest_origin_decides_each_moment_even_by_saying_nothing(drafts):
    layers = []
    for number, (kind, covered, own) in enumerate(drafts):
        origin = Origin(kind, str(number))
        spans = tuple(Span(Track.PHASES, *piece, Entry("x"), origin) for piece in own)
        layers.append(Layer(Track.PHASES, origin, tuple(merge([covered, *own])), spans))
    shown = spans_of(resolve(layers))
    for time in range(90):
        covering = [layer for layer in layers if time in points(layer.covered)]
        winner = max(reversed(covering), key=lambda layer: layer.origin.kind.rank, default=None)
        expected = {span.origin for span in (winner.spans if winner else ()) if span.start_us <= time < span.end_us}
        assert {span.origin for span in shown if span.start_us <= time < span.end_us} == expected


@seeded
@given(st.lists(st.tuples(st.sampled_from([Track.PHASES, Track.STEPS, Track.ACTIONS, Track.SCENES]), ranges)))
def test_twins_tile_the_case_and_hold_exactly_the_concurrent_actions(drafts):
    unit = 5 * SECOND
    spans = [
        Span(track, start * unit, end * unit, Entry("", f"s{n}") if track == Track.ACTIONS else Entry(f"l{n}"), IMPORT)
        for n, (track, (start, end)) in enumerate(drafts)
    ]
    intervals = [interval for twin in build_twins(spans, 90 * unit) for interval in twin.intervals]
    assert [one.start_us for one in intervals] + [90 * unit] == [0] + [one.end_us for one in intervals]
    for interval in intervals:
        for time in (interval.start_us, interval.end_us - 1):
            going_on = {s.entry for s in spans if s.track == Track.ACTIONS and s.start_us <= time < s.end_us}
            assert {primitive.entry for primitive in interval.actions} == going_on


def test_clock():
    assert [clock(seconds * SECOND) for seconds in (0, 75, 3600)] == ["0:00", "1:15", "1:00:00"]
