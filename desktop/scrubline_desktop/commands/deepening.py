"""Full twins."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrubline_desktop.commands.spec import Command, Menu, Spec, has_video, with_case

if TYPE_CHECKING:
    from scrubline_desktop.window import Window


def _can_start(window: Window) -> bool:
    return has_video(window) and not window.deepening.is_active()


class DeepCommand(Command):
    CLIP = Spec(
        Menu.CASE,
        "Outline this clip (full twins)",
        "Ctrl+Shift+R",
        with_case(lambda w, c: w.deepening.start_clip(c)),
        _can_start,
    )
    CASE = Spec(Menu.CASE, "Outline the whole case", "", with_case(lambda w, c: w.deepening.start(c)), _can_start)
    STOP = Spec(
        Menu.CASE,
        "Stop outlining",
        "",
        with_case(lambda w, c: w.deepening.stop(c)),
        lambda w: w.deepening.is_active(),
    )
