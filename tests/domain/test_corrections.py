from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain import corrections
from scrubline.domain.corrections import INSTANT_US, Correction, Edge
from scrubline.domain.intervals import RangeSet, subtract
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, Span, Track, resolve, spans_of

quick = settings(derandomize=True, max_examples=120, deadline=None)
MODEL = Origin(OriginKind.MODEL)
NOW = datetime(2027, 1, 1, tzinfo=UTC)
LENGTH = 30
ranges = st.lists(st.integers(0, LENGTH), min_size=2, max_size=2, unique=True).map(lambda two: tuple(sorted(two)))
names = st.sampled_from("abc")


def said(layers):
    """Who says each label at each moment."""
    spans = spans_of(resolve(layers))
    return {(time, span.entry.label): span.origin.kind for span in spans for time in range(*span.range)}


def corrected(layers, correction):
    return corrections.with_layers(layers, correction.layers(corrections.person_origin("", NOW, layers)))


@quick
@given(st.lists(ranges), ranges)
def test_a_range_set_agrees_with_subtraction(holes, whole):
    held = RangeSet()
    for hole in holes:
        held.add(hole)
    assert held.outside(whole) == subtract(whole, holes)


@quick
@given(
    st.sampled_from([Track.PHASES, Track.EVENTS]),
    st.lists(st.tuples(ranges, names), max_size=6),
    st.lists(st.tuples(st.booleans(), ranges, names), max_size=8),
)
def test_edits_at_one_instant_apply_in_order_and_touch_nothing_else(track, guesses, edits):
    spans = tuple(Span(track, *times, Entry(name), MODEL) for times, name in guesses)
    layers = [Layer(track, MODEL, ((0, LENGTH),), spans)]
    expected = said(layers)
    for adds, times, name in edits:
        span = Span(track, *times, Entry(name), MODEL)
        layers = corrected(layers, Correction(put=[span]) if adds else Correction([span]))
        for time in range(*times):
            for displaced in "abc" if track == Track.PHASES else name:
                expected.pop((time, displaced), None)
            if adds:
                expected[time, name] = OriginKind.PERSON
    assert said(layers) == said(layers[::-1]) == said(resolve(layers)) == expected
    everything = corrections.confirmed(resolve(layers), corrections.person_origin("", NOW, layers))
    assert said(corrections.with_layers(layers, everything)) == dict.fromkeys(expected, OriginKind.PERSON)


@quick
@given(st.sets(st.integers(1, LENGTH - 1), min_size=1), st.data())
def test_moving_a_boundary_keeps_the_phases_end_to_end(cuts, data):
    edges = [cut * INSTANT_US for cut in (0, *sorted(cuts), LENGTH)]
    spans = [Span(Track.PHASES, edges[n], edges[n + 1], Entry(str(n)), MODEL) for n in range(len(edges) - 1)]
    place, edge = data.draw(st.integers(1, len(spans) - 1)), data.draw(st.sampled_from(Edge))
    span = spans[place - edge]
    time_us = data.draw(st.integers(*corrections.edge_limits(span, edge, spans, edges[-1])))
    layers = [Layer(Track.PHASES, MODEL, ((0, edges[-1]),), tuple(spans))]
    after = spans_of(resolve(corrected(layers, corrections.move_boundary(span, edge, time_us, spans, edges[-1]))))
    edges[place] = time_us
    assert [(*one.range, one.entry) for one in after] == [(*edges[n : n + 2], s.entry) for n, s in enumerate(spans)]
    assert [n for n, one in enumerate(after) if one.origin != MODEL] == [place - 1, place]


def test_an_edit_beats_one_dated_by_a_wrong_clock():
    for at in ("2031-01-01T00:00:00-08:00", "2031-01-01", "yesterday", "9999-12-31T23:59:59.999999"):
        other = Origin(OriginKind.PERSON, at=at)
        layers = [Layer(Track.PHASES, other, ((0, 5),), (Span(Track.PHASES, 0, 5, Entry("a"), other),))]
        assert not said(corrected(layers, Correction(layers[0].spans)))
