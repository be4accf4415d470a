"""The words under the picture."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from scrubline.domain.captions import COMPOSED, describe, sentence_case
from scrubline.domain.spans import OriginKind, Span, Track
from scrubline_desktop import theme
from scrubline_desktop.playback.cues import Cues
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import DOT, Line, Text, column, row


class Commentary(QWidget):
    """What the timeline says at the playhead: the twin, and any words spoken or written."""

    def __init__(self, state: ViewState, cues: Cues) -> None:
        super().__init__()
        self._state, self._cues = state, cues
        self._colour: QColor | None = None
        self._has_actions = False
        self.phase, self.twin, self.caption = Line(style="strong"), Line(), Line(style="small")
        self.origin = Text(style="small")
        self._top, self._bottom = row(self.phase, None, self.origin, spacing=10), row(self.caption)
        self.setLayout(column(self._top, self._bottom, spacing=2, margins=(30, 6, 16, 6)))
        self.setFixedHeight(50)
        state.timeline_changed.connect(self._arrange)
        cues.changed.connect(self._show)
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._colour or QColor(theme.colours().line))
            painter.drawRoundedRect(QRectF(16, 8, 4, self.height() - 16), 2, 2)

    def _arrange(self) -> None:
        layers = self._state.timeline.layers if self._state.timeline else ()
        # A composed caption only repeats the twin.
        tracks = {layer.track for layer in layers if layer.spans and layer.origin != COMPOSED}
        self._has_actions = Track.ACTIONS in tracks
        # The twin has the second line unless the case has words for it, so it stays in one place during play.
        has_words = bool(tracks & {Track.CAPTIONS, Track.TRANSCRIPT})
        self._top.removeWidget(self.twin)
        self._bottom.removeWidget(self.twin)
        (self._bottom if self._has_actions and not has_words else self._top).insertWidget(1, self.twin)
        self.caption.setVisible(has_words)
        self._show()

    def _show(self) -> None:
        timeline, on = self._state.timeline, self._cues.on
        stages = on(Track.PHASES)[-1:] + on(Track.STEPS)[-1:] or on(Track.SCENES)[-1:]
        actions = on(Track.ACTIONS)
        clauses, self._colour = [], None
        if timeline:
            procedure = timeline.procedure
            entries = sorted(dict.fromkeys(span.entry for span in actions), key=procedure.is_background)
            clauses = [describe(entry, procedure) for entry in entries]
            self._colour = theme.label_colour(stages[0].entry.label, procedure) if stages else None
        spoken = [f"\u201c{span.entry.label}\u201d" for span in on(Track.TRANSCRIPT)[-1:]]
        written = [span.entry.label for span in on(Track.CAPTIONS) if span.origin != COMPOSED][-1:]
        nothing = "" if not timeline or stages or clauses else "Nothing is labelled here"
        self.phase.setText(sentence_case(DOT.join(span.entry.label for span in stages)))
        self.phase.setVisible(bool(stages))
        self.twin.setText(sentence_case("; ".join(clauses)) or nothing)
        self.twin.setVisible(bool(nothing) or self._has_actions)
        self.caption.setText(DOT.join(spoken + written))
        self.origin.setText(_guesses(stages, actions))
        self.update()


def _guesses(stages: list[Span], actions: list[Span]) -> str:
    """It stands beside the phase, so it must not seem to call a person's phase a guess."""
    stage, action = (any(span.origin.kind == OriginKind.MODEL for span in spans) for spans in (stages, actions))
    if action and stages and not stage:
        return f"Actions: {OriginKind.MODEL.wording.lower()}"
    return OriginKind.MODEL.wording if stage or action else ""
