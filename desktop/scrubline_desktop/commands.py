"""Every command, once. Menus, shortcuts, buttons and the key sheet are all made from this list."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import TYPE_CHECKING

from scrubline.domain.case import Case

if TYPE_CHECKING:
    from scrubline_desktop.window import Window

    Run = Callable[[Window], object]


class Menu(StrEnum):
    FILE = "&File"
    EDIT = "&Edit"
    CASE = "&Case"
    PLAY = "&Play"
    SEARCH = "&Search"
    HELP = "&Help"


def _always(window: Window) -> bool:
    return True


def _has_case(window: Window) -> bool:
    return window.state.case is not None


def _has_video(window: Window) -> bool:
    return bool(window.state.case and window.state.case.parts)


def _analysing(window: Window) -> bool:
    return bool(window.state.case and window.analyses.is_active(window.state.case))


def _resting(window: Window) -> bool:
    return _has_case(window) and not _analysing(window)


def _with_case(run: Callable[[Window, Case], object]) -> Run:
    return lambda window: window.state.case and run(window, window.state.case)


@dataclass(frozen=True)
class Spec:
    menu: Menu
    title: str
    keys: str
    """Shortcuts, with spaces between them."""
    run: Run
    enabled: Callable[[Window], bool] = _has_case
    starts_group: bool = False


class Command(Enum):
    ADD_VIDEOS = Spec(Menu.FILE, "Add videos…", "Ctrl+O", lambda w: w.operations.pick_videos(), _always)
    ADD_FOLDER = Spec(Menu.FILE, "Add a folder…", "Ctrl+Shift+O", lambda w: w.operations.pick_folder(), _always)
    IMPORT = Spec(Menu.FILE, "Import case files…", "Ctrl+I", lambda w: w.operations.pick_case_files(), _always)
    SAMPLE = Spec(
        Menu.FILE, "Add the drawn sample", "", lambda w: w.operations.add_sample(), lambda w: not w.state.activity
    )
    EXPORT = Spec(
        Menu.FILE, "Export case file…", "Ctrl+E", _with_case(lambda w, c: w.operations.export_case(c)), _has_case, True
    )
    STILL = Spec(Menu.FILE, "Save still…", "Ctrl+S", _with_case(lambda w, c: w.operations.save_still(c)), _has_video)
    QUIT = Spec(Menu.FILE, "Quit", "Ctrl+Q", lambda w: w.close(), _always, True)

    UNDO = Spec(Menu.EDIT, "Undo", "Ctrl+Z", lambda w: w.operations.undo(), lambda w: bool(w.state.last_change))

    RENAME = Spec(Menu.CASE, "Rename…", "F2", _with_case(lambda w, c: w.operations.rename(c)))
    PROCEDURE = Spec(Menu.CASE, "Set procedure…", "Ctrl+P", lambda w: w.choose_procedure(), _resting)
    ANALYSE = Spec(
        Menu.CASE, "Analyse…", "Ctrl+R", lambda w: w.choose_procedure(), lambda w: _has_video(w) and _resting(w)
    )
    CANCEL_ANALYSIS = Spec(Menu.CASE, "Cancel analysis", "", _with_case(lambda w, c: w.analyses.cancel(c)), _analysing)
    REMOVE = Spec(Menu.CASE, "Remove…", "Del", _with_case(lambda w, c: w.operations.remove(c)))
    PREVIOUS_CASE = Spec(Menu.CASE, "Previous case", "PgUp", lambda w: w.state.open_neighbour(-1), starts_group=True)
    NEXT_CASE = Spec(Menu.CASE, "Next case", "PgDown", lambda w: w.state.open_neighbour(1))

    PLAY = Spec(Menu.PLAY, "Play or pause", "Space K", lambda w: w.state.set_playing(not w.state.playing))
    BACK = Spec(Menu.PLAY, "Back 5 seconds", "Left", lambda w: w.state.skip(-5), starts_group=True)
    FORWARD = Spec(Menu.PLAY, "Forward 5 seconds", "Right", lambda w: w.state.skip(5))
    FAR_BACK = Spec(Menu.PLAY, "Back a minute", "Shift+Left", lambda w: w.state.skip(-60))
    FAR_FORWARD = Spec(Menu.PLAY, "Forward a minute", "Shift+Right", lambda w: w.state.skip(60))
    PREVIOUS_FRAME = Spec(Menu.PLAY, "Previous frame", ",", lambda w: w.player.step(-1))
    NEXT_FRAME = Spec(Menu.PLAY, "Next frame", ".", lambda w: w.player.step(1))
    PREVIOUS_PHASE = Spec(Menu.PLAY, "Previous phase", "Up", lambda w: w.state.previous_segment())
    NEXT_PHASE = Spec(Menu.PLAY, "Next phase", "Down", lambda w: w.state.next_segment())
    START = Spec(Menu.PLAY, "Go to the start", "Home", lambda w: w.state.seek(0))
    SLOWER = Spec(Menu.PLAY, "Slower", "[", lambda w: w.state.shift_speed(-1), starts_group=True)
    FASTER = Spec(Menu.PLAY, "Faster", "]", lambda w: w.state.shift_speed(1))
    MUTE = Spec(Menu.PLAY, "Mute or unmute", "M", lambda w: w.state.set_muted(not w.state.muted))

    ASK = Spec(Menu.SEARCH, "Ask a question", "/ Ctrl+F", lambda w: w.chat.focus_question())
    SCOPE = Spec(Menu.SEARCH, "Switch what is searched", "Ctrl+L", lambda w: w.chat.switch_scope())
    NEW_CONVERSATION = Spec(Menu.SEARCH, "New conversation", "Ctrl+N", lambda w: w.chat.start_over())
    PARTS = Spec(Menu.SEARCH, "Change what was understood", "E", lambda w: w.chat.focus_parts(), starts_group=True)
    MORE_LIKE = Spec(Menu.SEARCH, "More like this", "L", lambda w: w.chat.more_like())
    REJECT = Spec(Menu.SEARCH, "Not this one", "X", lambda w: w.chat.reject())
    ESCAPE = Spec(Menu.SEARCH, "Stop searching or typing", "Esc", lambda w: w.escape(), starts_group=True)

    KEYS = Spec(Menu.HELP, "Keyboard shortcuts", "? F1", lambda w: w.show_keys(), _always)
