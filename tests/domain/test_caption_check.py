import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.caption_check import WRITTEN, CaptionCheck, Fault, Writer
from scrubline.domain.captions import COMPOSED, without_repeats
from scrubline.domain.case import Case
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, Span, Track
from scrubline.formats.procedure_pack import read_pack
from scrubline.library.timeline import Timeline
from scrubline_resources import STARTER_PACK

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
PACK, CASE, PERSON = read_pack(STARTER_PACK), Case("a", "a", 40 * SECOND), Origin(OriginKind.PERSON)
FIRST = (0, 10 * SECOND)
plain = st.lists(st.sampled_from(["tissue", "is", "gently", "moved", "near", "liver", "while", "smoke"]), unique=True)
tools = st.sampled_from(PACK.instruments)


def layer(track, origin, *rows):
    spans = tuple(Span(track, a * SECOND, b * SECOND, Entry.parse(text), origin) for a, b, text in rows)
    return Layer(track, origin, tuple(span.range for span in spans), spans)


def labelled(tool):
    return [
        layer(Track.PHASES, PERSON, (0, 40, "preparation")),
        layer(Track.ACTIONS, PERSON, (0, 20, f"{tool}/cut/gut")),
    ]


def check(tool="hook"):
    return CaptionCheck(Timeline.build(CASE, PACK, labelled(tool)).twins, PACK)


@seeded
@given(
    plain,
    st.integers(0, 8),
    st.sampled_from(["5", "2.75", "two", "twenty-seven", "\u00bd", "half a"]),
    st.sampled_from(["", " ", "-"]),
    st.sampled_from(["mm", "CM", "gauge", "French", "millimetres", "inches"]),
)
def test_no_size_passes(words, at, number, between, unit):
    size = number + (between or " " * number[-1].isalpha()) + unit
    assert check().fault(" ".join([*words[:at], size, *words[at:]]), FIRST) == Fault.SIZE


@seeded
@given(plain, tools, tools, st.sampled_from([str, str.upper, "{}s".format, "({}),".format]))
def test_an_instrument_passes_only_while_the_twin_has_it(words, present, named, spelled):
    text, own = " ".join(["The", spelled(named), *words]), check(present)
    assert own.fault(text, FIRST) == (None if named == present else Fault.INSTRUMENT)
    assert own.fault(text, (20 * SECOND, 30 * SECOND)) == Fault.INSTRUMENT


@seeded
@given(plain.filter(bool), st.sampled_from([" ", ". ", ", "]))
def test_nothing_said_twice_passes(words, between):
    assert check().fault(once := " ".join(words), FIRST) is None
    assert check().fault(once + between + once.upper(), FIRST) == Fault.REPEATS


@pytest.mark.parametrize(
    ("tool", "text", "fault"),
    [
        ("hook", "A clip applier closes the duct.", Fault.INSTRUMENT),
        ("hook", "A scalpel is used.", Fault.INSTRUMENT),
        ("scissors", "Hook scissors cut the bowel.", None),
        ("bipolar", "Bipolar forceps touch the gut during preparation.", None),
        ("5 mm port", "The 5 mm port is in view.", None),
        ("hook", "This is the gallbladder dissection phase.", Fault.PHASE),
        ("hook", "...", Fault.EMPTY),
    ],
)
def test_names_are_read_as_the_procedure_means_them(tool, text, fault):
    assert check(tool).fault(text, FIRST) == fault


@seeded
@given(tools, tools)
def test_a_correction_withdraws_what_it_contradicts_and_people_are_never_judged(before, after):
    text, origin = f"The {before} works.", WRITTEN[Writer.VLM]
    layers = [*labelled(before), layer(Track.CAPTIONS, PERSON, (30, 40, "A 5 mm saw."))]
    layers.append(layer(Track.CAPTIONS, origin, (0, 10, text), (10, 20, text), (30, 40, "Smoke.")))
    first = Timeline.build(CASE, PACK, layers)
    assert [one.origin for one in without_repeats(first.spans(Track.CAPTIONS))] == [origin, COMPOSED, PERSON]
    correction = layer(Track.ACTIONS, Origin(OriginKind.PERSON, "", "2030-01-01"), (0, 10, f"{after}/cut/gut"))
    shown = Timeline.build(CASE, PACK, [*layers, correction], first).spans(Track.CAPTIONS)
    assert [one.origin for one in shown] == [origin if before == after else COMPOSED, origin, COMPOSED, PERSON]
    assert after in shown[0].entry.label
