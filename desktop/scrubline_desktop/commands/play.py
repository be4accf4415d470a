"""Watching."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrubline_desktop.commands.spec import Command, Menu, Spec, has_video

if TYPE_CHECKING:
    from scrubline_desktop.commands.spec import Run
    from scrubline_desktop.window import Window

_VOLUME_STEP = 10


def _go(title: str, keys: str, run: Run, *, starts_group: bool = False) -> Spec:
    return Spec(Menu.PLAY, title, keys, run, starts_group=starts_group, submenu="Jump")


def _sound(title: str, keys: str, run: Run) -> Spec:
    return Spec(Menu.PLAY, title, keys, run, submenu="Sound")


def _zoom(title: str, keys: str, run: Run, *, starts_group: bool = False) -> Spec:
    return Spec(Menu.VIEW, title, keys, run, has_video, starts_group, submenu="Picture zoom")


def _ask_time(window: Window) -> None:
    from scrubline_desktop.watching.go_to import ask_time

    ask_time(window, window.state)


def _has_views(window: Window) -> bool:
    return bool(window.state.case and window.state.case.views)


class PlayCommand(Command):
    PLAY = Spec(Menu.PLAY, "Play or pause", "Space K", lambda w: w.state.set_playing(not w.state.playing))
    REVERSE = Spec(Menu.PLAY, "Play backwards, then faster", "J", lambda w: w.state.shuttle(backwards=True))
    SHUTTLE = Spec(Menu.PLAY, "Play forwards, then faster", "L", lambda w: w.state.shuttle(backwards=False))
    SLOWER = Spec(Menu.PLAY, "Slower", "[", lambda w: w.state.shift_speed(-1))
    FASTER = Spec(Menu.PLAY, "Faster", "]", lambda w: w.state.shift_speed(1))
    PREVIOUS_FRAME = Spec(Menu.PLAY, "Previous frame", ",", lambda w: w.player.step(-1), starts_group=True)
    NEXT_FRAME = Spec(Menu.PLAY, "Next frame", ".", lambda w: w.player.step(1))
    GO_TO = Spec(Menu.PLAY, "Go to time…", "G Ctrl+G", _ask_time)
    BACK = _go("Back 5 seconds", "Left", lambda w: w.state.skip(-5))
    FORWARD = _go("Forward 5 seconds", "Right", lambda w: w.state.skip(5))
    FAR_BACK = _go("Back a minute", "Shift+Left", lambda w: w.state.skip(-60))
    FAR_FORWARD = _go("Forward a minute", "Shift+Right", lambda w: w.state.skip(60))
    PREVIOUS_PHASE = _go("Previous phase", "Up", lambda w: w.state.previous_segment(), starts_group=True)
    NEXT_PHASE = _go("Next phase", "Down", lambda w: w.state.next_segment())
    START = _go("To the start", "Home", lambda w: w.state.seek(0), starts_group=True)
    END = _go("To the end", "End", lambda w: w.state.seek(w.state.last_us))
    MARK_IN = Spec(Menu.PLAY, "Mark in", "I", lambda w: w.state.mark_in(), starts_group=True)
    MARK_OUT = Spec(Menu.PLAY, "Mark out", "O", lambda w: w.state.mark_out())
    CLEAR_MARKS = Spec(
        Menu.PLAY, "Clear the marks", "Shift+I", lambda w: w.state.set_marks(None), lambda w: bool(w.state.marks)
    )
    LOOP = Spec(
        Menu.PLAY, "Loop", "R", lambda w: w.state.set_looping(not w.state.looping), checked=lambda w: w.state.looping
    )
    MUTE = _sound("Mute or unmute", "M", lambda w: w.state.set_muted(not w.state.muted))
    LOUDER = _sound("Louder", "Ctrl+]", lambda w: w.state.set_volume(w.state.volume + _VOLUME_STEP))
    QUIETER = _sound("Quieter", "Ctrl+[", lambda w: w.state.set_volume(w.state.volume - _VOLUME_STEP))

    FULL_SCREEN = Spec(
        Menu.VIEW,
        "Full screen",
        "F F11",
        lambda w: w.set_full_screen(not w.isFullScreen()),
        checked=lambda w: w.isFullScreen(),
    )
    BOXES = Spec(
        Menu.VIEW, "Boxes on the picture", "B", lambda w: w.video.toggle_boxes(), checked=lambda w: w.video.boxes_shown
    )
    OUTLINES = Spec(
        Menu.VIEW,
        "Outlines and depth on the picture",
        "Shift+B",
        lambda w: w.video.show_outlines(not w.video.outlines_shown),
        checked=lambda w: w.video.outlines_shown,
    )
    NEXT_VIEW = Spec(Menu.VIEW, "Next view of the case", "W", lambda w: w.state.set_view(w.state.view + 1), _has_views)
    ZOOM_IN = _zoom("Enlarge the picture", "Z", lambda w: w.video.zoom_by(1))
    ZOOM_OUT = _zoom("Reduce the picture", "Shift+Z", lambda w: w.video.zoom_by(-1))
    FIT = _zoom("Fit the picture", "Ctrl+0", lambda w: w.video.fit())
    PAN_LEFT = _zoom("Look left", "Ctrl+Left", lambda w: w.video.pan(-1, 0), starts_group=True)
    PAN_RIGHT = _zoom("Look right", "Ctrl+Right", lambda w: w.video.pan(1, 0))
    PAN_UP = _zoom("Look up", "Ctrl+Up", lambda w: w.video.pan(0, -1))
    PAN_DOWN = _zoom("Look down", "Ctrl+Down", lambda w: w.video.pan(0, 1))
