"""Improving search from the window, with the real models and a few steps."""

from functools import partial

from scrubline.learning import search_trial
from scrubline.library import improving, studying
from scrubline.models.packs import Role
from scrubline_desktop.commands.improve import ImproveCommand
from tests.desktop.user import texts
from tests.labelled import label_cases


def open_tab(user):
    user.window.commands[ImproveCommand.TAB].trigger()
    view = user.window.label_page.view
    user.wait(lambda: view.outlook)
    return view


def test_it_says_at_once_what_is_lacking(user):
    view = open_tab(user)
    assert not view.run.isEnabled()
    assert not view.back.isEnabled()
    user.wait(lambda: any("Label about 84 more queries" in text for text in texts(view)))


def test_improve_stop_resume_and_go_back(user, library, tmp_path, models, monkeypatch):
    monkeypatch.setattr(studying, "DRAFTS_PER_CASE", 4)
    monkeypatch.setattr(library, "improve_search", partial(library.improve_search, steps=1))
    # One step cannot win, so both models are put forward and passed.
    monkeypatch.setattr(improving, "_choose", lambda *given, choose=improving._choose: choose(*given[:-1], {}))
    monkeypatch.setattr(search_trial, "judge", lambda new, rivals: (True, "it is better than the present search"))
    cases = label_cases(library, tmp_path)
    user.window.workspace.refresh(lambda: None)
    view, operations = open_tab(user), user.window.labelling.improving

    user.press("R")
    user.wait(lambda: "Text encoder" in view.stage.text())
    user.press("S")
    user.wait(lambda: view.run.isVisible() and "Resume" in view.run.text())
    user.click(view.run)
    user.wait(lambda: "Text encoder" in view.stage.text())
    before = library.conversation(cases[0]).ask("clipping the cystic duct").hits[0]
    assert operations.running
    user.wait(lambda: not operations.running, 240)

    assert not operations.failure
    user.wait(lambda: any("with a reranker was adopted" in text for text in texts(view)))
    state = operations.models
    assert (state.version, state.unfinished, state.last.test.cases, len(state.trained_on)) == (1, None, 3, 7)
    assert not {*state.trained_on} & {case for case, split in library._splits_so_far().items() if split != "train"}
    assert library._engine.language.text.folder == library.folder / "search" / "1" / "text"
    assert library.conversation(cases[0]).ask("clipping the cystic duct").hits[0].moment == before.moment
    assert not list(library.folder.glob(f"cache/*{models[Role.TEXT].key}*"))

    user.press("G")
    user.choose("Go back")
    user.notice("as installed")
    assert library._engine.language.text == models[Role.TEXT]
    assert not list(library.folder.glob("search/*"))
    assert not list(library.folder.glob("cache/*.hnsw"))
