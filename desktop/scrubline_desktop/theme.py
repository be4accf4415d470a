"""Colours, type and icons."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import OriginKind, fold
from scrubline_resources import ROOT

STAGE = "#07090c"
"""Behind video, and the ink on a label's colour, in either appearance."""


@dataclass(frozen=True)
class Colours:
    base: str
    panel: str
    raised: str
    hover: str
    line: str
    edge: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_hover: str
    accent_wash: str
    on_accent: str
    highlight: str
    warning: str
    error: str
    active: str
    passive: str


DARK = Colours(
    base="#0f1318",
    panel="#151a21",
    raised="#1e252f",
    hover="#28313d",
    line="#2a323e",
    edge="#3a4655",
    text="#e8ecf2",
    muted="#9aa6b6",
    faint="#667283",
    accent="#4fc8bd",
    accent_hover="#74dbd2",
    accent_wash="#16343a",
    on_accent="#07090c",
    highlight="#26666a",
    warning="#f0b959",
    error="#f4857b",
    active="#b4c4da",
    passive="#5b6b82",
)
LIGHT = Colours(
    base="#ffffff",
    panel="#f4f6f9",
    raised="#e9edf2",
    hover="#dde3ea",
    line="#d3dae3",
    edge="#b8c2cf",
    text="#171d26",
    muted="#505c6d",
    faint="#8490a0",
    accent="#0b7a72",
    accent_hover="#0e9188",
    accent_wash="#d9f0ed",
    on_accent="#ffffff",
    highlight="#a9ded8",
    warning="#8f5b00",
    error="#b8352a",
    active="#41546f",
    passive="#a7b3c4",
)

# Paul Tol's "light" scheme, made for labelled cells and distinct under the common kinds of colour blindness.
_LABEL_COLOURS = ("#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#dddddd", "#aaaa00")
_ICONS = ROOT / "icons"

ORIGIN_NAMES = {OriginKind.MODEL: "Model\u2019s guess", OriginKind.IMPORT: "Imported", OriginKind.PERSON: "By a person"}


def colours() -> Colours:
    """Ask when painting, since the appearance can change."""
    app = QApplication.instance()
    return LIGHT if app and app.property("light") else DARK


def apply(app: QApplication, *, light: bool = False) -> None:
    app.setProperty("light", light)
    ink = colours()
    app.setStyle("Fusion")
    app.styleHints().setColorScheme(Qt.ColorScheme.Light if light else Qt.ColorScheme.Dark)
    app.setFont(font())
    role = QPalette.ColorRole
    palette = QPalette(QColor(ink.raised), QColor(ink.base))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText), ink.text),
        ((role.Base, role.AlternateBase), ink.panel),
        ((role.PlaceholderText,), ink.faint),
        ((role.Highlight,), ink.highlight),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    app.setPalette(palette)
    # The base sheet comes first, so that the others can overrule it.
    sheets = sorted(ROOT.glob("styles/*.qss"), key=lambda path: (path.stem != "base", path))
    names = {name.upper(): colour for name, colour in vars(ink).items()}
    style = Template("".join(sheet.read_text("utf-8") for sheet in sheets))
    app.setStyleSheet(style.substitute(names, STAGE=STAGE, ICONS=_ICONS.as_posix()))
    app.setWindowIcon(icon("logo"))


def font(pixels: int = 13, weight: QFont.Weight = QFont.Weight.Normal, *, even_digits: bool = False) -> QFont:
    chosen = QFont(["Inter", "Segoe UI", ".AppleSystemUIFont", "Noto Sans", "Helvetica"])
    chosen.setPixelSize(pixels)
    chosen.setWeight(weight)
    if even_digits:
        chosen.setFeature(QFont.Tag("tnum"), 1)
    return chosen


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def label_colour(label: str, procedure: Procedure) -> QColor:
    """The same in every case. A pack's labels take the colours in turn, so that neighbours differ."""
    name = fold(label)
    for known in (procedure.phases, procedure.steps):
        if name in known:
            return QColor(_LABEL_COLOURS[list(known).index(name) % len(_LABEL_COLOURS)])
    return QColor(_LABEL_COLOURS[zlib.crc32(name.encode(errors="replace")) % len(_LABEL_COLOURS)])


def icon(name: str, ink: str = "muted") -> QIcon:
    """`ink` names one of the `Colours`."""
    return _icon(name, getattr(colours(), ink), colours().edge)


@cache
def _icon(name: str, colour: str, disabled: str) -> QIcon:
    drawing = (_ICONS / f"{name}.svg").read_text(encoding="utf-8")
    result = QIcon()
    for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, disabled)):
        renderer = QSvgRenderer(QByteArray(drawing.replace("currentColor", ink).encode()))
        for size in (16, 18, 36, 56, 128):
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result
