"""Colours, type and icons."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from scrubline.domain import colours as label_colours
from scrubline.domain.procedure import Procedure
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

_ICONS = ROOT / "icons"


def colours() -> Colours:
    """Ask when painting, since the appearance can change."""
    app = QApplication.instance()
    return LIGHT if app and app.property("light") else DARK


def apply(app: QApplication, *, light: bool = False) -> None:
    if app.property("light") is None:
        app.setStyle("Fusion")
        app.setFont(font())
        app.setWindowIcon(QIcon(_drawn("logo", DARK.muted, 256)))
    elif app.property("light") == light:
        return
    app.setProperty("light", light)
    ink = colours()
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
    return QColor(label_colours.label_colour(label, procedure))


@cache
def icon(name: str, ink: str = "muted") -> QIcon:
    """`ink` names one of the `Colours`. The icon follows the appearance, and is sharp at any size."""
    return QIcon(_Drawing(name, ink))


class _Drawing(QIconEngine):
    def __init__(self, name: str, ink: str) -> None:
        super().__init__()
        self._name, self._ink = name, ink

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        on = state == QIcon.State.On and self._ink == "muted"
        ink = "edge" if mode == QIcon.Mode.Disabled else "accent" if on else self._ink
        return _drawn(self._name, getattr(colours(), ink), min(size.width(), size.height()))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        side = min(rect.width(), rect.height())
        square = QRect(rect.x() + (rect.width() - side) // 2, rect.y() + (rect.height() - side) // 2, side, side)
        painter.drawPixmap(square, self.pixmap(square.size() * painter.device().devicePixelRatioF(), mode, state))

    def clone(self) -> QIconEngine:
        return _Drawing(self._name, self._ink)


@cache
def _drawn(name: str, colour: str, side: int) -> QPixmap:
    drawing = (_ICONS / f"{name}.svg").read_text(encoding="utf-8").replace("currentColor", colour)
    pixmap = QPixmap(side, side)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.encode())).render(painter)
    return pixmap
