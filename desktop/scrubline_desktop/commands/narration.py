"""What is said in a case."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrubline_desktop.commands.case import reviewing
from scrubline_desktop.commands.spec import Command, Menu, Spec, always, has_video, with_case

if TYPE_CHECKING:
    from scrubline_desktop.window import Window


def _transcribing(window: Window) -> bool:
    return bool(window.state.case and window.narrations.is_active(window.state.case))


class NarrationCommand(Command):
    TRANSCRIBE = Spec(
        Menu.CASE,
        "Transcribe speech",
        "",
        with_case(lambda w, c: w.narrations.start(c)),
        lambda w: reviewing(w) and has_video(w) and not _transcribing(w),
        starts_group=True,
    )
    CANCEL = Spec(Menu.CASE, "Stop transcribing", "", with_case(lambda w, c: w.narrations.stop(c)), _transcribing)
    CORRECTIONS = Spec(Menu.CASE, "Speech corrections…", "", lambda w: w.narrations.edit_corrections(), always)
