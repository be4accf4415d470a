"""Colours, type and icons."""

from __future__ import annotations

import zlib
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
BASE = "#0f1318"
PANEL = "#151a21"
RAISED = "#1e252f"
HOVER = "#28313d"
LINE = "#2a323e"
TEXT = "#e8ecf2"
MUTED = "#9aa6b6"
FAINT = "#667283"
ACCENT = "#4fc8bd"
ACCENT_DARK = "#16343a"
WARNING = "#f0b959"
ERROR = "#f4857b"
ACTIVE = "#b4c4da"
PASSIVE = "#5b6b82"

# Paul Tol's "light" scheme, made for labelled cells and distinct under the common kinds of colour blindness.
_LABEL_COLOURS = ("#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#dddddd", "#aaaa00")
_ICONS = ROOT / "icons"

ORIGIN_NAMES = {OriginKind.MODEL: "Model\u2019s guess", OriginKind.IMPORT: "Imported", OriginKind.PERSON: "By a person"}

_STYLE = Template("""
QMainWindow, QSplitter { background: $BASE; }
QDialog { background: $PANEL; border: 1px solid $HOVER; }
QSplitter::handle { background: $LINE; }
QToolTip { background: $HOVER; color: $TEXT; border: 1px solid $FAINT; padding: 5px 7px; }
QMenuBar { background: $PANEL; color: $MUTED; border-bottom: 1px solid $LINE; padding: 2px 6px; }
QMenuBar::item { padding: 4px 10px; border-radius: 5px; }
QMenuBar::item:selected { background: $HOVER; color: $TEXT; }
QMenu { background: $RAISED; border: 1px solid $LINE; padding: 5px; }
QMenu::item { padding: 6px 22px 6px 12px; border-radius: 5px; }
QMenu::item:selected { background: $HOVER; }
QMenu::item:disabled { color: $FAINT; }
QMenu::separator { height: 1px; background: $LINE; margin: 5px 4px; }

#panel { background: $PANEL; }
#strip { background: $PANEL; border-top: 1px solid $LINE; }
#bar { background: $ACCENT_DARK; }
#bar[tone="quiet"] { background: $RAISED; }
#toast { background: $RAISED; border: 1px solid $HOVER; border-radius: 8px; }
#drop { background: $PANEL; border: 2px dashed $HOVER; border-radius: 18px; }
#drop[active="true"] { background: $ACCENT_DARK; border-color: $ACCENT; }
#segments { background: $BASE; border-radius: 8px; }
#hit { background: $RAISED; border: 1px solid $RAISED; border-radius: 9px; }
#hit:hover { background: $HOVER; }
#hit[selected="true"] { background: $ACCENT_DARK; border-color: $ACCENT; }
#chip { border: 1px solid $LINE; border-radius: 12px; }
#chip[changeable="true"] { background: $RAISED; border-color: #3a4655; }
#chip[changeable="true"]:hover { background: $HOVER; }
#chip QToolButton { border-radius: 9px; }
#chip QToolButton:hover { background: $BASE; }
#hit:focus, #chip[changeable="true"]:focus { border-color: $TEXT; }

#hero { font-size: 24px; font-weight: 600; }
#title { font-size: 16px; font-weight: 600; }
#heading { font-size: 14px; font-weight: 600; }
#strong { font-weight: 600; }
#muted { color: $MUTED; }
#small { color: $MUTED; font-size: 12px; }
#part { font-size: 12px; }
#evidence { color: $ACTIVE; font-size: 12px; }
#warning { color: $WARNING; font-size: 12px; }
#error { color: $ERROR; font-size: 12px; }
#question { background: $HOVER; border-radius: 11px; padding: 7px 10px; }
#key { background: $RAISED; border: 1px solid $LINE; border-radius: 4px; padding: 1px 6px; font-size: 12px; }

QPushButton { background: $RAISED; border: 1px solid $LINE; border-radius: 7px; padding: 6px 13px; font-weight: 500; }
QPushButton:hover { background: $HOVER; }
QPushButton::menu-indicator, QToolButton::menu-indicator { width: 0; image: none; }
QPushButton#primary { background: $ACCENT; border-color: $ACCENT; color: $STAGE; font-weight: 600; }
QPushButton#primary:hover { background: #74dbd2; }
QPushButton#danger { background: $ERROR; border-color: $ERROR; color: $STAGE; font-weight: 600; }
QPushButton#link { background: none; border-color: transparent; color: $ACCENT; padding: 5px 8px; }
QPushButton#link:hover { background: $HOVER; }
QPushButton#quiet { background: none; border: none; color: $MUTED; font-size: 12px; padding: 3px 6px; }
QPushButton#quiet:hover { background: $PANEL; color: $ACCENT; }
QPushButton#example { color: $MUTED; text-align: left; font-weight: 400; padding: 8px 12px; }
QPushButton#segment { background: none; border-color: transparent; color: $MUTED; padding: 4px 4px; }
QPushButton#segment:checked { background: $HOVER; color: $TEXT; }
QPushButton:focus, QPushButton#primary:focus, QPushButton#link:focus, QPushButton#danger:focus,
QPushButton#segment:focus, QToolButton:focus, QToolButton#round:focus { border-color: $TEXT; }
QPushButton:disabled, QPushButton#primary:disabled { background: $RAISED; border-color: $LINE; color: $FAINT; }
QToolButton { background: none; border: 1px solid transparent; border-radius: 7px; color: $MUTED; font-weight: 600; }
QToolButton:hover { background: $HOVER; }
QToolButton#round { background: $ACCENT; border-radius: 17px; }
QToolButton#round:hover { background: #74dbd2; }
QToolButton#round:disabled { background: $RAISED; }

QLineEdit, QComboBox { background: $BASE; border: 1px solid $LINE; border-radius: 7px; padding: 6px 9px; }
QLineEdit:focus, QComboBox:focus { border-color: $ACCENT; }
QLineEdit#ask { border-radius: 9px; padding: 9px 11px; }
QComboBox::drop-down { border: none; width: 26px; }
QComboBox::down-arrow { image: url("$ICONS/chevron.svg"); width: 14px; height: 14px; }
QComboBox QAbstractItemView { background: $RAISED; border: 1px solid $LINE; outline: none; }
QComboBox QAbstractItemView::item { padding: 6px 8px; }
QCheckBox::indicator { width: 14px; height: 14px; background: $BASE; border: 1px solid $MUTED; border-radius: 4px; }
QCheckBox::indicator:checked { image: url("$ICONS/tick.svg"); background: $ACCENT; border-color: $ACCENT; }
QCheckBox::indicator:focus { border-color: $TEXT; }
QFileDialog QToolButton { background: $FAINT; }
QProgressBar { background: $STAGE; border: none; border-radius: 2px; max-height: 4px; min-height: 4px; }
QProgressBar::chunk { background: $ACCENT; border-radius: 2px; }
QScrollArea, #clear, QListView#cases { background: transparent; border: none; outline: none; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $HOVER; border-radius: 3px; margin: 2px; min-height: 28px; }
QScrollBar::handle:hover { background: $FAINT; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
""")


def apply(app: QApplication) -> None:
    app.setStyle("Fusion")
    app.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    app.setFont(font())
    role = QPalette.ColorRole
    palette = QPalette(QColor(RAISED), QColor(BASE))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText), TEXT),
        ((role.Base, role.AlternateBase), PANEL),
        ((role.PlaceholderText,), "#7f8b9c"),
        ((role.Highlight,), "#26666a"),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    app.setPalette(palette)
    colours = {name: value for name, value in globals().items() if name.isupper() and isinstance(value, str)}
    app.setStyleSheet(_STYLE.substitute(colours, ICONS=_ICONS.as_posix()))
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


@cache
def icon(name: str, colour: str = MUTED) -> QIcon:
    drawing = (_ICONS / f"{name}.svg").read_text(encoding="utf-8")
    result = QIcon()
    for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, "#454f5d")):
        renderer = QSvgRenderer(QByteArray(drawing.replace("currentColor", ink).encode()))
        for size in (16, 18, 36, 56, 128):
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result
