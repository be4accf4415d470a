"""The review page: cases on the left, the picture in the middle, and search or captions on the right."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from scrubline_desktop.widgets.basics import column, frame


class ReviewPage(QSplitter):
    def __init__(
        self,
        cases: QWidget,
        above: Sequence[QWidget],
        picture: QWidget,
        below: Sequence[QWidget],
        panes: Sequence[QWidget],
    ) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._cases, self._side = cases, QStackedWidget()
        for pane in panes:
            self._side.addWidget(pane)
        self.cases_shown = True
        self.pane: QWidget | None = panes[0]
        """The one that is shown on the right."""
        self._picture_only = False
        self._bars = frame(column(*above, spacing=0)), frame(column(*below, spacing=0))
        centre = column(self._bars[0], picture, self._bars[1], spacing=0, grows=1)
        for panel in (cases, frame(centre), self._side):
            self.addWidget(panel)
        self.setStretchFactor(1, 1)
        self.setSizes([236, 740, 320])

    def show_cases(self, shown: bool) -> None:
        self.cases_shown = shown
        self._arrange()

    def show_pane(self, pane: QWidget | None) -> None:
        self.pane = pane
        self._arrange()

    def toggle_pane(self, pane: QWidget) -> None:
        self.show_pane(None if self.pane is pane else pane)

    def toggle_panels(self) -> None:
        self.cases_shown = not (self.cases_shown or self.pane)
        self.show_pane(self._side.currentWidget() if self.cases_shown else None)

    def show_picture_only(self, only: bool) -> None:
        self._picture_only = only
        self._arrange()

    def _arrange(self) -> None:
        if self.pane:
            self._side.setCurrentWidget(self.pane)
        self._side.setVisible(self.pane is not None and not self._picture_only)
        self._cases.setVisible(self.cases_shown and not self._picture_only)
        for bar in self._bars:
            bar.setVisible(not self._picture_only)
