"""Episodes from columns, against a plain reading of the same spans."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.intervals import SECOND, hull, merge
from scrubline.domain.spans import Entry, OriginKind, Track
from scrubline.store.derived import entry_key
from scrubline.store.timings import Episodes
from tests.cases import labels, write_case

ENTRIES = [Entry(label) for label in "abc"]
SPANS = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9), st.sampled_from(ENTRIES), st.integers(0, 2)))


def plainly(spans, entries, gap_us, apart):
    for group in [[entry] for entry in entries] if apart else [entries]:
        own = [span for span in spans if span[2] in group]
        for start, end in merge((span[:2] for span in own), gap_us):
            inside = [span for span in own if start <= span[0] < end]
            yield start, end, max(inside, key=lambda span: span[1] - span[0])[2], min(span[3] for span in inside)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(SPANS, max_size=3), st.integers(0, 3), st.integers(-1, 4), st.booleans())
def test_spans_merge_into_episodes_within_each_case(cases, count, gap_us, apart):
    spans = {
        str(n): sorted((start, start + length, *rest) for start, length, *rest in own) for n, own in enumerate(cases)
    }
    tables = {
        key: np.array([(a, b, entry_key(entry), rank) for a, b, entry, rank in own], np.int64).reshape(-1, 4).T
        for key, own in spans.items()
    }
    episodes = Episodes(Track.STEPS, ENTRIES[:count], tables, gap_us, apart=apart)
    expected = {
        key: found for key, own in spans.items() if (found := sorted(plainly(own, ENTRIES[:count], gap_us, apart)))
    }
    assert {
        key: sorted((*one.range, one.entry, one.origin.rank) for one in own) for key, own in episodes.items()
    } == expected
    assert episodes.hulls == {key: hull(one[:2] for one in own) for key, own in expected.items()}
    assert episodes.by_length(longest=True) == sorted(
        expected, key=lambda key: min(a - b for a, b, *_ in expected[key])
    )


def test_what_is_held_in_memory_follows_every_change(library, tmp_path):
    def shown():
        entries = [label.entry for label in library._derived.vocabulary(None)]
        episodes = library._derived.episodes(Track.PHASES, entries, [""], None, 0, apart=True)
        assert {one.entry for one in episodes} == set(entries)
        return sorted((one.start_us // SECOND, one.entry.label, one.origin) for one in episodes)

    first, second = (0, "a", OriginKind.IMPORT), (5, "b", OriginKind.IMPORT)
    library.import_files([write_case(tmp_path / "1.json", "one", phases=labels((0, 9, "a")))])
    assert shown() == [first]
    library.import_files([write_case(tmp_path / "2.json", "two", phases=labels((5, 9, "b")))])
    assert shown() == [first, second]
    library.rename_span("one", library.timeline("one").spans(Track.PHASES)[0], "C")
    assert shown() == [(0, "c", OriginKind.PERSON), second]
    library.undo()
    library.remove("two")
    assert shown() == [first]
    library.erase("one")
    assert shown() == []
