"""Small dialogs that ask what a span says. They suggest known labels, and take any other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from scrubline.domain.corrections import LONGEST_LABEL, LONGEST_TEXT
from scrubline.domain.procedure import Procedure, Synonyms
from scrubline.domain.spans import Entry, Track, fold
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.basics import Text, column, row
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog
from scrubline_desktop.workspace import Workspace


class Field(QWidget):
    """A line of text over the known words that fit it. What is saved is always what the line shows."""

    def __init__(self, title: str, text: str, synonyms: Synonyms | None, hint: str = "") -> None:
        """With no `synonyms` it is for free text, and suggests nothing."""
        super().__init__()
        self._synonyms, self._words, self._typed = synonyms or {}, dict[str, str](), ""
        longest = max(len(text), LONGEST_TEXT if synonyms is None else LONGEST_LABEL)
        self.line = QLineEdit(text, maxLength=longest, placeholderText=hint)
        self.line.setAccessibleName(title)
        self.line.selectAll()
        self.line.installEventFilter(self)
        self.line.textEdited.connect(self._narrow)
        self.choices = QListWidget()
        self.choices.setObjectName("choices")
        self.choices.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.choices.setFixedHeight(176)
        self.choices.setMinimumWidth(150)
        self.choices.itemClicked.connect(lambda item: self._take(self.choices.row(item)))
        self.setLayout(column(Text(title, "small"), self.line, self.choices, spacing=6))
        self.choices.hide()

    def offer(self, words: Iterable[str]) -> None:
        for word in filter(None, words):
            self._words.setdefault(fold(word), word)
        self.choices.setVisible(bool(self._words))
        self._narrow(self._typed)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and (count := self.choices.count()):
            place = self.choices.currentRow()
            if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
                self._take((place + 1 if event.key() == Qt.Key.Key_Down else max(place, 0) - 1) % count)
                return True
        return False

    def _narrow(self, typed: str) -> None:
        self._typed, wanted = typed, fold(typed)
        named = sorted((key for key in self._words if wanted in key), key=lambda key: not key.startswith(wanted))
        meant = [key for key in self._words if any(one.startswith(wanted) for one in self._synonyms.get(key, ()))]
        keys = list(dict.fromkeys(named + meant))
        self.choices.clear()
        self.choices.addItems([self._words[key] for key in keys])
        if (shown := fold(self.line.text())) in keys:
            self.choices.setCurrentRow(keys.index(shown))

    def _take(self, place: int) -> None:
        self.choices.setCurrentRow(place)
        self.line.setText(self.choices.item(place).text())
        self.line.setFocus()
        self.line.selectAll()


class EntryEditor(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        when: str,
        track: Track,
        procedure: Procedure,
        entry: Entry,
        saved: Callable[[Entry], object],
    ) -> None:
        known = {Track.PHASES: procedure.phases, Track.STEPS: procedure.steps, Track.EVENTS: {}}.get(track)
        if track == Track.ACTIONS:
            fields = {
                "subject": Field("Instrument", entry.subject, procedure.entities),
                "action": Field("Action", entry.action, procedure.actions, "Only in view"),
                "object": Field("Target", entry.object, procedure.entities, "None"),
            }
        else:
            fields = {"label": Field("Note" if known is None else "Name", entry.label, known)}

        def save() -> None:
            saved(Entry(**{name: field.line.text() for name, field in fields.items()}))

        super().__init__(parent, title, [when, row(*fields.values())], CANCEL, Choice("Save", save, "primary"))
        self.fields = fields
        self._needed = next(iter(fields.values())).line
        self._needed.textChanged.connect(self._allow)
        self._needed.setFocus()
        self._allow()
        for field in fields.values():
            if len(fields) == 1:
                field.offer(known or ())
                field.choices.itemDoubleClicked.connect(self.buttons["Save"].click)

    def offer(self, entries: Sequence[Entry]) -> None:
        for name, field in self.fields.items():
            field.offer(getattr(entry, name) for entry in entries)

    def _allow(self) -> None:
        self.buttons["Save"].setEnabled(bool(fold(self._needed.text())))


def ask_entry(
    parent: QWidget,
    workspace: Workspace,
    title: str,
    when: str,
    track: Track,
    entry: Entry,
    save: Callable[[Entry], object],
) -> None:
    """Play waits for the answer."""
    state = workspace.state
    if not (timeline := state.timeline):
        return
    editor = EntryEditor(parent, title, when, track, timeline.procedure, entry, save)
    if track != Track.NOTES:
        own = [*dict.fromkeys(span.entry for span in timeline.spans(track))]
        editor.offer(own + (_pack_actions(timeline.procedure) if track == Track.ACTIONS else []))
        reading = workspace.tasks.run(
            Lane.READS, lambda _: workspace.library.labels_in_use(timeline.case, track), editor.offer
        )
        editor.finished.connect(lambda _: reading.cancel())
    if state.playing:
        backwards = state.backwards
        state.set_playing(False)
        editor.finished.connect(lambda _: state.set_playing(True, backwards=backwards))
    editor.open()


def _pack_actions(procedure: Procedure) -> list[Entry]:
    """The pack's words, to offer after those in use."""
    acting = procedure.instruments
    entities = [Entry(subject=name) for name in acting]
    entities += [Entry(object=name) for name in sorted(procedure.entities, key=acting.__contains__)]
    return [*procedure.activities, *entities, *(Entry(action=name) for name in procedure.actions)]


def likely_next(procedure: Procedure, track: Track, before: str | None) -> str:
    """The phase or step that the pack lists after `before`, or first."""
    names = list({Track.PHASES: procedure.phases, Track.STEPS: procedure.steps}.get(track, ()))
    following = dict(zip([None, *names], names, strict=False))
    return following.get(before and fold(before), "")
