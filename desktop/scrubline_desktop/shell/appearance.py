"""Light or dark: as the system is, unless the user has chosen."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication

from scrubline_desktop import theme
from scrubline_desktop.shell.memory import settings

SYSTEM, LIGHT, DARK = Qt.ColorScheme.Unknown, Qt.ColorScheme.Light, Qt.ColorScheme.Dark


def system_is_light() -> bool:
    """Dark suits video, so it is taken where the system does not say."""
    return QApplication.styleHints().colorScheme() == LIGHT


class Appearance(QObject):
    """The choice is kept in the library's folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._settings = settings(folder)
        self.choice = Qt.ColorScheme.__members__.get(str(self._settings.value("appearance")), SYSTEM)
        QApplication.styleHints().colorSchemeChanged.connect(self._paint)

    def choose(self, choice: Qt.ColorScheme) -> None:
        self.choice = choice
        self._settings.setValue("appearance", choice.name)
        self._settings.sync()
        self.apply()

    def apply(self) -> None:
        QApplication.styleHints().setColorScheme(self.choice)  # For title bars and the system's own dialogs.
        self._paint()

    def _paint(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        theme.apply(app, light=system_is_light() if self.choice == SYSTEM else self.choice == LIGHT)
