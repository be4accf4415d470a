"""Acting on the open case."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrubline_desktop.commands.spec import Command, Menu, Spec, has_case, has_video, with_case
from scrubline_desktop.state import Page

if TYPE_CHECKING:
    from scrubline_desktop.window import Window


def _analysing(window: Window) -> bool:
    return bool(window.state.case and window.analyses.is_active(window.state.case))


def _resting(window: Window) -> bool:
    return has_case(window) and not _analysing(window)


class CaseCommand(Command):
    LIBRARY = Spec(Menu.VIEW, "Library", "Ctrl+2", lambda w: w.state.show_page(Page.LIBRARY))
    RENAME = Spec(Menu.CASE, "Rename…", "F2", with_case(lambda w, c: w.organising.rename(c)))
    PROCEDURE = Spec(Menu.CASE, "Set procedure…", "Ctrl+P", lambda w: w.choose_procedure(), _resting)
    ANALYSE = Spec(
        Menu.CASE, "Analyse…", "Ctrl+R", lambda w: w.choose_procedure(), lambda w: has_video(w) and _resting(w)
    )
    CANCEL_ANALYSIS = Spec(Menu.CASE, "Cancel analysis", "", with_case(lambda w, c: w.analyses.cancel(c)), _analysing)
    REMOVE = Spec(Menu.CASE, "Remove…", "Del", with_case(lambda w, c: w.organising.remove(c)))
    PREVIOUS_CASE = Spec(Menu.CASE, "Previous case", "PgUp", lambda w: w.state.open_neighbour(-1), starts_group=True)
    NEXT_CASE = Spec(Menu.CASE, "Next case", "PgDown", lambda w: w.state.open_neighbour(1))
