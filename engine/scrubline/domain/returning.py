"""Reading a stripped export back into the case that it came from, which still knows what was left out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scrubline.domain.identity import REMOVED
from scrubline.domain.intervals import Range, RangeSet, overlap
from scrubline.domain.spans import Entry, Layer, OriginKind, Span, entry_name, resolve, spans_of


def is_stripped_from(text: str, original: str) -> bool:
    if REMOVED not in text:
        return text == original
    return bool(re.fullmatch(".+".join(map(re.escape, text.split(REMOVED))), original, re.DOTALL))


def news(stripped: Sequence[Layer], own: Sequence[Layer], earlier: Sequence[Layer]) -> list[Layer]:
    """The stripped layers that say something that `own` does not, with the words that `earlier` knows put back."""
    shown = resolve(own)
    restored = (_restored(layer, [one for one in earlier if one.track == layer.track]) for layer in stripped)
    return [layer for layer in restored if not _is_known(layer, shown)]


def _restored(layer: Layer, own: Sequence[Layer]) -> Layer:
    by_entry: dict[Entry, list[Span]] = defaultdict(list)
    for span in spans_of(own):
        by_entry[span.entry].append(span)
    fitting = {
        entry: [span for known, spans in by_entry.items() if all(map(is_stripped_from, entry, known)) for span in spans]
        for entry in {span.entry for span in layer.spans if REMOVED in span.entry.text}
    }

    def entry_of(span: Span) -> Entry:
        def distance(known: Span) -> tuple[bool, int]:
            return not overlap(known.range, span.range), abs(known.start_us - span.start_us)

        return min(fitting.get(span.entry) or [span], key=distance).entry

    origins = {one.origin for one in own if one.origin.kind == layer.origin.kind != OriginKind.PERSON}
    named = {one for one in origins if not layer.origin.name or is_stripped_from(layer.origin.name, one.name)}
    origin = named.pop() if len(named) == 1 else layer.origin
    spans = tuple(replace(span, entry=entry_of(span), origin=origin) for span in layer.spans)
    only = entry_name(spans[0].entry) if layer.only and spans else layer.only
    return replace(layer, origin=origin, spans=spans, only=only)


def _is_known(layer: Layer, shown: Sequence[Layer]) -> bool:
    def said(layers: Sequence[Layer]) -> set[tuple[Range, Entry]]:
        return {(span.range, span.entry) for one in layers for span in one.spans}

    kind = layer.track, layer.origin.kind, layer.only
    alike = [one for one in shown if (one.track, one.origin.kind, one.only) == kind]
    covered, claimed = _coverage(alike), _coverage([layer])
    stated, known = said([layer]), said(alike)
    denied = any(claimed.outside(times) != [times] for times, _ in known - stated)
    return stated <= known and not denied and not any(map(covered.outside, layer.covered))


def _coverage(layers: Sequence[Layer]) -> RangeSet:
    covered = RangeSet()
    for layer in layers:
        for piece in layer.covered:
            covered.add(piece)
    return covered
