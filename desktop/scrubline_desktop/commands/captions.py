"""Choosing what writes a case's captions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrubline.domain.caption_check import Writer
from scrubline_desktop.commands.case import reviewing
from scrubline_desktop.commands.spec import Command, Menu, Spec, has_video, with_case

if TYPE_CHECKING:
    from scrubline_desktop.window import Window

_SUBMENU = "Write captions"


def _writing(title: str, by: Writer) -> Spec:
    def enabled(window: Window) -> bool:
        return reviewing(window) and not window.captioning.is_active() and (by == Writer.TWIN or has_video(window))

    return Spec(Menu.CASE, title, "", with_case(lambda w, c: w.captioning.start(c, by)), enabled, submenu=_SUBMENU)


class CaptionCommand(Command):
    TWIN = _writing("From the timeline alone", Writer.TWIN)
    CAPTIONER = _writing("With the trained captioner", Writer.CAPTIONER)
    VLM = _writing("With the vision-language model (slow)", Writer.VLM)
    CANCEL = Spec(
        Menu.CASE,
        "Stop writing captions",
        "",
        with_case(lambda w, c: w.captioning.stop(c)),
        lambda w: w.captioning.is_active(),
        submenu=_SUBMENU,
    )
