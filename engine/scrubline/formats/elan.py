"""ELAN's annotation documents.

Scrubline writes a tier for each track and origin, with more where spans overlap, which ELAN forbids within a tier.
A tier's type names its track and kind of origin, its annotator is the origin's name, and confidences hang below it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, groupby
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scrubline.domain.case import Case
from scrubline.domain.intervals import Range, to_seconds
from scrubline.domain.spans import Entry, Origin, OriginKind, Span, Track
from scrubline.formats.fields import parse_time
from scrubline.formats.labels import Labels, Mark, Source, in_milliseconds, joined_triplet, ordered, track_named
from scrubline.formats.span_table import parse_confidence

_OWN = "scrubline "
_CONFIDENCE = f"{_OWN}confidence"
_TYPES = {f"{_OWN}{track} {kind}": (track, kind) for track in Track for kind in OriginKind}
_DETAILS = ("name", "procedure", "source", "date", "surgeon")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SLOTS = ("TIME_SLOT_REF1", "TIME_SLOT_REF2")


def is_elan(root: Element) -> bool:
    return root.tag == "ANNOTATION_DOCUMENT"


def read_elan(source: Source, root: Element) -> list[Labels]:
    stated = {one.get("NAME", ""): one.text or "" for one in root.iterfind("HEADER/PROPERTY")}
    media = next(root.iterfind("HEADER/MEDIA_DESCRIPTOR"), Element(""))
    labels = Labels([], video=unquote(media.get("MEDIA_URL", "")))
    for detail in _DETAILS:
        setattr(labels, detail, stated.get(_OWN + detail, ""))
    with source.at("its header"):
        if any(header.get("TIME_UNITS", "milliseconds") != "milliseconds" for header in root.iterfind("HEADER")):
            raise ValueError("its times are not in milliseconds; save it again with ELAN")
        labels.duration_us = parse_time(stated.get(f"{_OWN}duration", 0))
        times = _Times(root, int(media.get("TIME_ORIGIN", 0)))
    tiers = [tier for tier in root.iterfind("TIER") if tier.get("LINGUISTIC_TYPE_REF") != _CONFIDENCE and len(tier)]
    scores = root.iterfind(f"TIER[@LINGUISTIC_TYPE_REF='{_CONFIDENCE}']/ANNOTATION/*")
    confidences, blank = {one.get("ANNOTATION_REF"): _value(one) for one in scores}, 0
    for tier in tiers:
        name, kind, origin = tier.get("TIER_ID", ""), tier.get("LINGUISTIC_TYPE_REF", ""), None
        track = track_named(name)
        if kind in _TYPES:
            track = _TYPES[kind][0]
            origin = Origin(_TYPES[kind][1], tier.get("ANNOTATOR", ""))
        for annotation in tier.iterfind("ANNOTATION/*"):
            key, text = annotation.get("ANNOTATION_ID", ""), _value(annotation)
            blank += not text
            with source.at(f"tier {name}, annotation {key}"):
                score = parse_confidence(confidences[key]) if confidences.get(key) else None
                if text:
                    labels.marks.append(Mark(*ordered(*times.of(key)), Entry(text), track, name, origin, score))
    if len({mark.group for mark in labels.marks if not mark.track}) > 1:
        labels.usual_track = Track.EVENTS
    if blank:
        source.warn(f"annotations without a text were left out: {blank:,}")
    return [labels]


class _Times:
    """Where annotations lie. Those without times of their own share their parent's evenly, as ELAN draws them."""

    def __init__(self, root: Element, origin_ms: int) -> None:
        slots = root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
        self._slots = {one.get("TIME_SLOT_ID"): (int(one.attrib["TIME_VALUE"]) + origin_ms) * 1000 for one in slots}
        self._annotations = {one.get("ANNOTATION_ID"): one for one in root.iterfind("TIER/ANNOTATION/*")}
        self._shares: dict[str | None, tuple[int, int]] = {}
        for tier in root.iterfind("TIER"):
            self._align(tier)
            children = defaultdict(list)
            for one in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
                children[one.get("ANNOTATION_REF")].append(one.get("ANNOTATION_ID"))
            self._shares |= {key: (at, len(own)) for own in children.values() for at, key in enumerate(own)}

    def of(self, key: str | None, depth: int = 0) -> Range:
        one = self._annotations.get(key)
        if one is not None and key in self._shares and depth < 100:
            (start, end), (at, among) = self.of(one.get("ANNOTATION_REF"), depth + 1), self._shares[key]
            return start + (end - start) * at // among, start + (end - start) * (at + 1) // among
        if one is None or not all(one.get(slot) in self._slots for slot in _SLOTS):
            raise ValueError("it has no times")
        return self._slots[one.get(_SLOTS[0])], self._slots[one.get(_SLOTS[1])]

    def _align(self, tier: Element) -> None:
        following = {one.get(_SLOTS[0]): one.get(_SLOTS[1]) for one in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")}
        for first in [slot for slot in following if slot in self._slots]:
            chain = [first, following.pop(first)]
            while chain[-1] not in self._slots and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if chain[-1] in self._slots:
                start, end = self._slots[first], self._slots[chain[-1]]
                self._slots |= {slot: start + (end - start) * at // (len(chain) - 1) for at, slot in enumerate(chain)}


def _value(annotation: Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE", "").strip()


def elan_document(case: Case, spans: Iterable[Span]) -> bytes:
    """`spans` are in time order on each track. The date that ELAN requires is not the real one."""
    root = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE="1970-01-01T00:00:00Z", FORMAT="3.0", VERSION="3.0")
    root.set("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
    root.set("xsi:noNamespaceSchemaLocation", "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if len(case.parts) == 1:  # ELAN plays several files side by side, and never end to end.
        SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=case.parts[0].path.as_uri(), MIME_TYPE="video/*")
    properties = {_OWN + detail: getattr(case, detail) for detail in _DETAILS}
    properties[f"{_OWN}duration"] = str(to_seconds(case.duration_us))
    order, numbers, slots, types = SubElement(root, "TIME_ORDER"), count(1), list[tuple[int, Element, str]](), {}

    def annotate(tier: Element, tag: str, text: str, links: Mapping[str, str]) -> Element:
        made = SubElement(SubElement(tier, "ANNOTATION"), tag, {"ANNOTATION_ID": f"a{next(numbers)}", **links})
        SubElement(made, "ANNOTATION_VALUE").text = text
        return made

    for name, lane in _tiers(span for span in spans if span.entry.text):
        origin, kind = lane[0].origin, f"{_OWN}{lane[0].track} {lane[0].origin.kind}"
        tier = SubElement(root, "TIER", TIER_ID=name, LINGUISTIC_TYPE_REF=kind, ANNOTATOR=origin.name)
        scores = Element("TIER", TIER_ID=f"{name} confidence", LINGUISTIC_TYPE_REF=_CONFIDENCE, PARENT_REF=name)
        types[kind] = {"TIME_ALIGNABLE": "true"}
        for span in lane:
            made = annotate(tier, "ALIGNABLE_ANNOTATION", span.entry.label or joined_triplet(span.entry), {})
            slots += [(time_ms, made, slot) for time_ms, slot in zip(in_milliseconds(span.range), _SLOTS, strict=True)]
            if span.confidence is not None:
                annotate(
                    scores, "REF_ANNOTATION", str(span.confidence), {"ANNOTATION_REF": made.attrib["ANNOTATION_ID"]}
                )
        if len(scores):
            root.append(scores)
            types[_CONFIDENCE] = {"TIME_ALIGNABLE": "false", "CONSTRAINTS": "Symbolic_Association"}
    for number, (time_ms, made, slot) in enumerate(sorted(slots, key=lambda one: one[0]), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time_ms))
        made.set(slot, f"ts{number}")
    for key, value in (properties | {"lastUsedAnnotationId": str(next(numbers) - 1)}).items():
        if value:
            SubElement(header, "PROPERTY", NAME=key).text = value
    for kind, attributes in types.items():
        SubElement(root, "LINGUISTIC_TYPE", attributes, LINGUISTIC_TYPE_ID=kind)
    SubElement(root, "CONSTRAINT", STEREOTYPE="Symbolic_Association", DESCRIPTION="One to one with a parent annotation")
    indent(root)
    return _NOT_XML.sub("", '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode") + "\n").encode()


def _tiers(spans: Iterable[Span]) -> Iterator[tuple[str, Sequence[Span]]]:
    for track, own in groupby(spans, lambda span: span.track):
        lanes: dict[Origin, list[list[Span]]] = defaultdict(list)
        for span in own:
            alike = lanes[Origin(span.origin.kind, span.origin.name)]
            free = (lane for lane in alike if in_milliseconds(lane[-1].range)[1] <= in_milliseconds(span.range)[0])
            if (lane := next(free, None)) is None:
                alike.append(lane := [])
            lane.append(span)
        for number, lane in enumerate((lane for some in lanes.values() for lane in some), 1):
            yield f"{track}{f' {number}' * (number > 1)} ({lane[0].origin.kind.wording.lower()})", lane
