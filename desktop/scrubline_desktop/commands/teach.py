"""Teaching procedures, and guessing phases before there is a model."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, always
from scrubline_desktop.state import Page


class TeachCommand(Command):
    PAGE = Spec(Menu.VIEW, "Teach procedures", "Ctrl+4", lambda w: w.state.show_page(Page.TEACH), always)
    TEACH = Spec(
        Menu.TEACH, "Teach this procedure", "Ctrl+T", lambda w: w.teaching.teach(), lambda w: not w.teaching.running
    )
    CANCEL = Spec(Menu.TEACH, "Cancel teaching", "", lambda w: w.teaching.cancel(), lambda w: bool(w.teaching.running))
    NEW = Spec(Menu.TEACH, "New procedure…", "", lambda w: w.teaching.new(), always, starts_group=True)
    EDIT = Spec(Menu.TEACH, "Edit this procedure…", "", lambda w: w.teaching.edit(), lambda w: bool(w.teaching.subject))
    IMPORT = Spec(Menu.TEACH, "Import a pack…", "", lambda w: w.teaching.pick_packs(), always)
    EXPORT = Spec(Menu.TEACH, "Export a pack…", "", lambda w: w.teaching.export(), lambda w: w.teaching.has_pack())


class GuessCommand(Command):
    GUESS = Spec(
        Menu.TEACH, "Guess phases from descriptions", "", lambda w: w.guessing.start(), lambda w: w.guessing.can_start()
    )
    ACCEPT = Spec(
        Menu.TEACH,
        "Accept the guess at the playhead",
        "Y",
        lambda w: w.guessing.accept(),
        lambda w: bool(w.state.open_guesses()),
    )
    DISMISS = Spec(
        Menu.TEACH, "Dismiss the guesses", "", lambda w: w.guessing.dismiss(), lambda w: bool(w.state.open_guesses())
    )
