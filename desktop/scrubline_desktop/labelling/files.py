"""Saving an assignment, a person's results, or a version's queries."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from scrubline.domain.annotation import QuerySet, Split, Version
from scrubline.domain.captions import counted
from scrubline.formats.assignment import ASSIGNMENT, RESULTS
from scrubline.jobs.progress import Progress
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.shell.safekeeping import obey_policy
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.basics import Item, ProgressLine, Text
from scrubline_desktop.widgets.controls import Chooser
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog, pick_destination

_FORMATS = {".jsonl": "Query file", ".csv": "Table", ".qrels": "TREC qrels"}
_HOLDS = (
    "It holds the queries as they are worded, and a silent clip of each candidate. For a case without video it holds "
    "the timeline\u2019s words there. It holds nobody\u2019s answers or name, and no case\u2019s name."
)
_CHECKED = "Clips are checked like any export: people and lettering are hidden. The check can miss things."
_UNCHECKED = "The picture is not checked. Faces, names on screen and the room will be in the clips."


class Files:
    def __init__(self, labelling: Labelling) -> None:
        self._labelling, self._library, self._state = labelling, labelling.library, labelling.state
        self._window, self._tasks = labelling.window, labelling.workspace.tasks

    def assignment(self) -> None:
        if not (query_set := self._labelling.query_set):
            return
        as_recorded, risk = QCheckBox("Save the clips as recorded"), Text(_CHECKED, "small", wrap=True)
        obey_policy(as_recorded)
        as_recorded.toggled.connect(lambda ticked: risk.setText(_UNCHECKED if ticked else _CHECKED))
        body: list[str | Item] = [_HOLDS, as_recorded, risk]
        dialog = Dialog(self._window, "Export an assignment", body, CANCEL, Choice("Export…", style="primary"))

        def pick() -> None:
            ticked = as_recorded.isChecked()
            kinds, name = f"Assignments (*{ASSIGNMENT})", f"assignment{ASSIGNMENT}"
            pick_destination(self._window, "Export", kinds, name, lambda out: self._assign(query_set, out, ticked))

        dialog.accepted.connect(pick)
        dialog.open()

    def results(self) -> None:
        def save(query_set: QuerySet, person: str, out: Path) -> None:
            self._labelling.save(
                lambda: self._library.export_results(query_set, out, by=person),
                lambda number: self._state.notify(f"Saved {counted(number, 'judgement')} by {person} in {out.name}."),
            )

        if query_set := self._labelling.query_set:
            kinds, name = f"Results (*{RESULTS})", f"results{RESULTS}"
            self._labelling.as_person(
                lambda person: pick_destination(
                    self._window, "Export my results", kinds, name, lambda out: save(query_set, person, out)
                )
            )

    def queries(self, version: Version, split: Split | None) -> None:
        kind, named = Chooser("Format", lambda _: None), QCheckBox("Name the cases (a name may identify a patient)")
        obey_policy(named)
        kind.offer([f"{title} ({suffix})" for suffix, title in _FORMATS.items()], 0)
        about = f"{counted(len(version.of_split(split)), 'query')}, with their answers. No labeller is named."
        title = f"Export {version.name}" + (f", {split} split" if split else "")
        dialog = Dialog(self._window, title, [about, kind, named], CANCEL, Choice("Export…", style="primary"))

        def pick() -> None:
            suffix, identified = list(_FORMATS)[kind.currentIndex()], named.isChecked()

            def save(out: Path) -> None:
                self._labelling.save(
                    lambda: self._library.export_queries(version, out, split, identified=identified),
                    lambda _: self._state.notify(f"Saved {out.name}."),
                )

            kinds = f"{_FORMATS[suffix]} (*{suffix})"
            pick_destination(self._window, "Export", kinds, f"{split or 'queries'}{suffix}", save)

        dialog.accepted.connect(pick)
        dialog.open()

    def _assign(self, query_set: QuerySet, out: Path, as_recorded: bool) -> None:
        status, bar = Text("Gathering candidates", "muted"), ProgressLine()
        dialog = Dialog(self._window, "Exporting the assignment", [status, bar], CANCEL)

        def progressed(now: Progress) -> None:
            status.setText(now.text)
            bar.set_fraction(now.fraction)

        task = self._tasks.run(
            Lane.EXPORT,
            lambda task: self._library.export_assignment(
                query_set, out, as_recorded=as_recorded, report=task.report, cancel=task.cancelled
            ),
            lambda _: self._state.notify(f"Saved {out.name}."),
            progress=progressed,
            ended=lambda: None if task.cancelled.is_set() else dialog.accept(),
        )
        dialog.finished.connect(lambda _: task.cancel())
        dialog.open()
