"""Labelling queries."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING

from scrubline.formats.assignment import ASSIGNMENT, RESULTS
from scrubline_desktop.commands.case import reviewing
from scrubline_desktop.commands.spec import Command, Menu, Spec, always
from scrubline_desktop.state import Page

if TYPE_CHECKING:
    from scrubline_desktop.commands.spec import Run
    from scrubline_desktop.window import Window


class Act(Enum):
    """What the keys that every tab of the Label page shares ask of the one on screen."""

    YES = auto()
    NO = auto()
    UNSURE = auto()
    NO_ANSWER = auto()
    SKIP = auto()
    UNDO = auto()


def labelling(window: Window) -> bool:
    return window.state.page == Page.LABEL


def _act(title: str, keys: str, act: Act, *, starts_group: bool = False) -> Spec:
    """On the Review page, yes and no are the thumbs."""

    def run(window: Window) -> None:
        if labelling(window):
            window.label_page.act(act)
        else:
            window.chat.rate(up=act == Act.YES)

    def enabled(window: Window) -> bool:
        return window.label_page.can(act) if labelling(window) else act in (Act.YES, Act.NO) and reviewing(window)

    return Spec(Menu.LABEL, title, keys, run, enabled, starts_group, repeats=False)


def _file(title: str, run: Run, *, exports: bool = False) -> Spec:
    def enabled(window: Window) -> bool:
        return not exports or (labelling(window) and window.labelling.query_set is not None)

    return Spec(Menu.LABEL, title, "", run, enabled, submenu="Files")


class LabelCommand(Command):
    PAGE = Spec(Menu.VIEW, "Label queries", "Ctrl+5", lambda w: w.state.show_page(Page.LABEL), always)
    PERSON = Spec(Menu.LABEL, "Who is labelling…", "Ctrl+Shift+P", lambda w: w.labelling.ask_person(), always)
    NEW_SET = Spec(Menu.LABEL, "New query set…", "", lambda w: w.labelling.new_set(), always)
    RENAME_SET = Spec(
        Menu.LABEL,
        "Rename the set…",
        "",
        lambda w: w.labelling.rename_set(),
        lambda w: labelling(w) and w.labelling.query_set is not None,
    )
    NEW_QUERY = Spec(Menu.LABEL, "New query…", "Ctrl+Shift+N", lambda w: w.writing.new_query(), always, True)
    ATTACH = Spec(Menu.LABEL, "Attach this clip to the query", "Q", lambda w: w.writing.attach(), reviewing)
    ATTACH_NEW = Spec(
        Menu.LABEL, "New query for this clip…", "Shift+Q", lambda w: w.writing.attach(new=True), reviewing
    )
    DRAFT_CLIP = Spec(Menu.LABEL, "Draft queries from this clip", "", lambda w: w.writing.draft(clip=True), reviewing)
    DRAFT_CASE = Spec(Menu.LABEL, "Draft queries from this case", "", lambda w: w.writing.draft(clip=False))

    YES = _act("Relevant, or accept", "1", Act.YES, starts_group=True)
    NO = _act("Not relevant, or reject", "2", Act.NO)
    UNSURE = _act("Unsure", "3", Act.UNSURE)
    NO_ANSWER = _act("The query has no answer", "4", Act.NO_ANSWER)
    SKIP = _act("Skip for now", "5", Act.SKIP)

    NEXT_TAB = Spec(Menu.LABEL, "Next tab", "Ctrl+Tab", lambda w: w.label_page.turn(1), labelling, True)
    PREVIOUS_TAB = Spec(Menu.LABEL, "Previous tab", "Ctrl+Shift+Tab", lambda w: w.label_page.turn(-1), labelling)

    EXPORT_ASSIGNMENT = _file("Export an assignment…", lambda w: w.label_page.files.assignment(), exports=True)
    IMPORT_ASSIGNMENT = _file("Import an assignment…", lambda w: w.labelling.pick("Assignments", ASSIGNMENT))
    EXPORT_RESULTS = _file("Export my results…", lambda w: w.label_page.files.results(), exports=True)
    IMPORT_RESULTS = _file("Import results…", lambda w: w.labelling.pick("Results", RESULTS))
    IMPORT_QUERIES = _file("Import a query file…", lambda w: w.labelling.pick("Query files", ".jsonl"))
