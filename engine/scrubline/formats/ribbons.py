"""Ribbon plots as SVG: each video's true phases above its predicted ones."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from scrubline.domain.colours import label_colour
from scrubline.domain.intervals import runs
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import fold
from scrubline.models.algebra import Labels

_LEFT, _WIDTH, _BAND, _LINE = 190, 800, 14, 18


def ribbons_svg(labels: Sequence[str], names: Sequence[str], videos: Sequence[tuple[Labels, Labels]]) -> str:
    """Where nothing was predicted the ribbon is blank."""
    order = Procedure("", phases={fold(label): () for label in labels})
    colours = [label_colour(label, order) for label in labels]
    top, row = (len(labels) + 1) * _LINE, 2 * _BAND + 12
    size = {"width": str(_LEFT + _WIDTH + 10), "height": str(top + row * len(videos))}
    svg = Element("svg", size, xmlns="http://www.w3.org/2000/svg", style="font: 12px sans-serif")

    def box(x: float, y: float, width: float, height: float, fill: str) -> None:
        SubElement(svg, "rect", x=f"{x:.1f}", y=f"{y:g}", width=f"{width:.1f}", height=f"{height:g}", fill=fill)

    def text(x: float, y: float, words: str) -> None:
        SubElement(svg, "text", x=f"{x:g}", y=f"{y + 11:g}").text = "".join(filter(str.isprintable, words))

    box(0, 0, int(size["width"]), int(size["height"]), "white")
    for number, (label, colour) in enumerate(zip(labels, colours, strict=True)):
        box(_LEFT, 6 + number * _LINE, _BAND, _BAND, colour)
        text(_LEFT + 20, 6 + number * _LINE, label)
    for place, (name, pair) in enumerate(zip(names, videos, strict=True)):
        text(6, top + place * row, name[:18])
        text(6, top + place * row + _BAND, f"{(pair[0] == pair[1]).mean():.1%} right")
        for side, (title, frames) in enumerate(zip(("true", "predicted"), pair, strict=True)):
            y, scale = top + place * row + side * (_BAND + 1), _WIDTH / len(frames)
            text(_LEFT - 62, y, title)
            for (start, end), phase in runs(frames.tolist(), 1, len(frames)):
                box(_LEFT + start * scale, y, (end - start) * scale, _BAND, colours[phase] if phase >= 0 else "white")
    return tostring(svg, "unicode")
