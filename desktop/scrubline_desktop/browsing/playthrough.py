"""Playing a collection's clips one after another in the main player."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFrame

from scrubline.domain.collection import Collection, Excerpt
from scrubline_desktop.state import Page, ViewState
from scrubline_desktop.widgets.basics import DOT, Glyph, Line, button, icon_button, row
from scrubline_desktop.widgets.toasts import hint


class Playthrough(QObject):
    """The clip is the in and out marks. It ends when the user opens another case or sets other marks."""

    changed = Signal()

    def __init__(self, state: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.collection: Collection | None = None
        self.position = 0
        state.reached_out.connect(self._go_on)
        state.marks_changed.connect(self._check)
        state.case_changed.connect(self._check)

    @property
    def clip(self) -> Excerpt | None:
        return self.collection.excerpts[self.position] if self.collection else None

    def start(self, collection: Collection, position: int = 0) -> None:
        state = self._state
        playable = self._playable(collection, range(position, len(collection.excerpts)))
        if not playable:
            hint(state, "There is nothing to play: these clips are of cases without video.")
            return
        clip = collection.excerpts[playable[0]]
        self.collection = None  # So that the steps below are not taken for the user's.
        state.show_page(Page.REVIEW)
        state.open_case(clip.case_id, clip.start_us)
        state.set_looping(False)
        state.set_marks((clip.start_us, clip.end_us))
        state.seek(clip.start_us)
        state.set_playing(True)
        self.collection, self.position = collection, playable[0]
        self._announce()

    def neighbour(self, step: int) -> int | None:
        """The position of the next clip that has video, or with a negative step, of the one before."""
        if not self.collection:
            return None
        positions = range(self.position + step, len(self.collection.excerpts) if step > 0 else -1, step)
        return next(iter(self._playable(self.collection, positions)), None)

    def step(self, step: int) -> None:
        if self.collection and (position := self.neighbour(step)) is not None:
            self.start(self.collection, position)

    def stop(self) -> None:
        if self.collection:
            self._state.set_playing(False)
            self._state.set_marks(None)

    def follow(self, collections: list[Collection]) -> None:
        """Keep to the same clip when the collection is changed, and end if that clip has gone."""
        if self.collection and (clip := self.clip):
            now = next((one for one in collections if one.id == self.collection.id), None)
            position = now.position(clip) if now else None
            if position is None:
                self.stop()
            else:
                self.collection, self.position = now, position
                self._announce()

    def _playable(self, collection: Collection, positions: range) -> list[int]:
        cases = self._state.cases
        return [n for n in positions if (case := cases.get(collection.excerpts[n].case_id)) and case.parts]

    def _go_on(self) -> None:
        if self.neighbour(1) is not None:
            self.step(1)
        elif collection := self.collection:
            self.stop()
            self._state.notify(f"That was the last clip of {collection.name}.")

    def _check(self) -> None:
        state, clip = self._state, self.clip
        if clip and (not state.case or (state.case.id, *(state.marks or ())) != clip.place):
            self.collection = None
            self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self._state.commands_changed.emit()


class PlaythroughBar(QFrame):
    def __init__(self, playthrough: Playthrough) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._playthrough = playthrough
        self.count, self._about = Line(style="strong"), Line(style="muted")
        self.previous = icon_button("previous-phase", "Previous clip  (PgUp)", lambda: playthrough.step(-1))
        self.next = icon_button("next-phase", "Next clip  (PgDown)", lambda: playthrough.step(1))
        self.stop = button("Stop", playthrough.stop)
        buttons = row(self.previous, self.next, self.stop, spacing=4)
        layout = row(
            Glyph("collection", "accent"), self.count, self._about, buttons, spacing=10, margins=(16, 5, 12, 5)
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)
        playthrough.changed.connect(self._show)
        self.hide()

    def _show(self) -> None:
        playing = self._playthrough
        if playing.collection and playing.clip:
            self.count.setText(f"Clip {playing.position + 1} of {len(playing.collection.excerpts)}")
            self._about.setText(DOT.join(filter(None, (playing.collection.name, playing.clip.title))))
            self.previous.setEnabled(playing.neighbour(-1) is not None)
            self.next.setEnabled(playing.neighbour(1) is not None)
        self.setVisible(playing.collection is not None)
