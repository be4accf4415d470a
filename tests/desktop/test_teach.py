from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QPushButton

from scrubline.domain.intervals import SECOND
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import OriginKind, Track
from scrubline_desktop import theme
from scrubline_desktop.analysis import Stage
from scrubline_desktop.state import Page
from scrubline_desktop.tasks import Task
from scrubline_desktop.teaching.plots import Ribbons
from scrubline_desktop.widgets.dialogs import Dialog
from scrubline_desktop.window import Window
from tests.cases import write_case as write_fields
from tests.desktop.user import User, texts, write_case
from tests.scenes import write_scenes

CHOLE = "laparoscopic cholecystectomy"


def teach_page(user, name):
    user.press("Ctrl+4")
    page = user.window.teach_page
    user.wait(lambda: page.standing and page.standing.name == name)
    return page


def saved(user, library):
    before = library.packs()
    user.choose("Save")
    user.wait(lambda: library.packs() != before)
    user.notice("is saved")
    user.activate()


def open_scenes(user, folder, name, scenes, labelled=True):
    write_scenes(folder / f"{name}.mp4", *scenes)
    phases = [{"start": 6 * at, "end": 6 * at + 6, "label": one} for at, one in enumerate(scenes)]
    fields = {"procedure": "shapes", "video": f"{name}.mp4", "duration": 6 * len(scenes)}
    fields |= {"phases": phases} if labelled else {}
    return user.open(write_fields(folder / f"{name}.json", case=name, **fields))


def test_a_new_procedure_is_offered_wherever_one_is_chosen(user, library, video):
    page = teach_page(user, library.packs()[0].name)
    user.click(page.new)
    editor = user.dialog()
    user.type("Lap chole")
    user.click(editor.buttons["Save"])
    assert f"already means {CHOLE}" in editor.problem.text()
    editor.name.setText("Hernia")
    phases = editor.lists["Phases"]
    phases.rows[0].name.setFocus()
    for name in ("Mesh", "Access", "mesh"):
        user.type(name)
        user.press("Return")
    user.click(editor.buttons["Save"])
    assert "listed twice" in editor.problem.text()
    user.click(phases.rows[2].remove)
    user.click(phases.rows[1].up)
    phases.rows[0].synonyms.setText("x" * 201)
    user.click(editor.buttons["Save"])
    user.wait(editor.problem.text)
    phases.rows[0].synonyms.setText("entry, ports")
    editor.lists["Instruments"].rows[0].name.setText("tacker")
    editor.lists["Anatomy"].rows[0].name.setText("sac")
    saved(user, library)
    assert list(library.procedure("hernia").phases.items()) == [("access", ("entry", "ports")), ("mesh", ())]
    user.wait(lambda: page.status.text() == "No case has this procedure yet" and page.standing.name == "hernia")

    library.add_videos([video], procedure="hernia")
    user.window.workspace.refresh(lambda: None)
    user.press("Ctrl+1")
    user.wait(lambda: user.state.timeline)
    assert user.window.procedure_bar.choice.findText("hernia") >= 0
    user.press("A")
    offered = {name: field.choices for name, field in user.dialog().fields.items()}
    assert [offered["subject"].item(at).text() for at in range(offered["subject"].count())] == ["tacker"]
    assert offered["object"].item(0).text() == "sac"
    user.choose("Cancel")


def test_escape_asks_before_it_discards_a_typed_procedure(user, library):
    page = teach_page(user, library.packs()[0].name)
    user.click(page.new)
    user.dialog()
    user.press("Escape")
    user.activate()
    user.click(page.new)
    editor = user.dialog()
    user.type("Hernia")

    def escape_and(title):
        editor.reject()
        asked = next(one for one in editor.findChildren(Dialog) if one.isVisible())
        user.click(asked.buttons[title])

    escape_and("Keep editing")
    assert editor.isVisible() and editor.name.text() == "Hernia"
    escape_and("Discard")
    assert not any(one.isVisible() for one in user.window.findChildren(Dialog))


def test_renaming_keeps_the_old_name_and_all_that_the_editor_does_not_show(user, library, tmp_path):
    user.open(write_case(tmp_path))
    before, page = library.procedure(CHOLE), teach_page(user, CHOLE)
    user.click(page.edit)
    user.dialog().lists["Phases"].rows[0].name.setText("Set-up")
    saved(user, library)
    now = library.procedure(CHOLE)
    assert now.phases["set-up"] == (*before.phases["preparation"], "preparation")
    assert now.descriptions["set-up"] == before.descriptions["preparation"]
    assert replace(now, phases=before.phases, descriptions=before.descriptions) == before
    user.wait(page.back.isVisible)
    assert (page.back.text().strip(), library.model_source(CHOLE)) == ("Undo edit", "as shipped")
    user.click(page.back)
    user.notice("Undone")
    assert (library.procedure(CHOLE), user.window.teaching.outdated) == (before, {})


def test_the_page_says_what_is_missing_and_leads_there(user, library, tmp_path):
    open_scenes(user, tmp_path, "done", ["word", "disc"])
    bare = open_scenes(user, tmp_path, "bare", ["disc", "word"], labelled=False)
    user.press("Ctrl+T")
    user.notice("at least 2 cases")
    page = teach_page(user, "shapes")
    user.wait(lambda: page.status.text() == "Label 1 more case to teach it")
    assert not page.teach.isEnabled()
    user.click(page.edit)
    assert [term.name.text() for term in user.dialog().lists["Phases"].rows] == ["word", "disc"]
    user.choose("Cancel")
    user.click(page.readiness.checks.findChild(QPushButton))
    assert (user.state.page, user.state.case.id) == (Page.REVIEW, bare.id)


@pytest.mark.usefixtures("models")
def test_teach_from_labels_to_a_pack_and_back(user, library, tmp_path, qtbot):
    orders = [["disc", "word", "bars"], ["bars", "disc", "word"], ["word", "bars", "disc"]]
    cases = [open_scenes(user, tmp_path, f"case {at}", order) for at, order in enumerate(orders)]
    fresh = open_scenes(user, tmp_path, "fresh", ["word", "disc", "bars"], labelled=False)
    window, teaching = user.window, user.window.teaching
    teaching.seconds = 0
    with window.analyses.turn(Task()):
        user.press("Ctrl+T")
        page = window.teach_page
        user.wait(lambda: any("Waiting for its turn" in text for text in texts(page)))
        user.wait(lambda: "so far" in page.status.text() and "0:00" not in page.status.text())
        user.click(page.cancel)
        window.analyses.start(fresh)
        qtbot.wait(150)
        assert window.analyses.status(fresh).stage == Stage.QUEUED
    user.wait(lambda: not window.analyses.is_active(fresh), 90)
    assert library.last_lesson("shapes") is None

    user.click(page.teach)
    user.wait(lambda: "Phases: the new model was adopted" in texts(page), 120)
    assert page.list.currentItem().text() == "Shapes\nTaught"
    user.click(page.reanalyse)
    user.wait(lambda: not window.analyses.is_active(fresh), 90)
    assert [span.entry.label for span in library.timeline(fresh).spans(Track.PHASES)] == ["word", "disc", "bars"]
    ribbons = page.findChild(Ribbons)
    assert len({theme.label_colour(label, ribbons._procedure).name() for label in orders[0]}) == 3
    assert ribbons._procedure.phases.keys() == set(orders[0])
    user.click(ribbons, QPoint(round(ribbons.axis(0).x_at(9 * SECOND)), 8))
    assert (user.state.page, user.state.case in cases, round(user.state.playhead_us / SECOND)) == (Page.REVIEW, True, 9)

    teach_page(user, "shapes")
    user.click(page.export)
    assert any("no frames" in text for text in texts(user.dialog()))
    user.click(user.dialog().buttons["Export…"])
    user.pick(pack := tmp_path / "shapes.scrubline-pack")
    user.notice("Saved shapes")

    window.close()
    library.remove(cases[0])
    qtbot.addWidget(window := Window(library))
    window.show()
    (user := User(qtbot, window)).activate()
    page = teach_page(user, "shapes")
    assert "Phases: the new model was adopted" in texts(page)
    assert page.back.text().strip() == "Undo teach"
    adopted = page.standing
    page.standing = replace(adopted, lesson=replace(adopted.lesson, verdicts=()))  # As after one that was not.
    user.click(page.back)
    assert "Undo the earlier Teach?" in texts(user.dialog())
    user.choose("Cancel")
    assert library.model_source("shapes") == "taught"
    page.standing = adopted
    user.click(page.back)
    user.wait(lambda: page.list.currentItem().text() == "Shapes\nNo model" and page.reanalyse.isVisible())
    user.drop(pack)
    user.wait(lambda: page.list.currentItem().text() == "Shapes\nImported", 60)
    window.close()


@pytest.mark.usefixtures("models")
def test_guesses_are_stored_only_once_accepted(user, library, tmp_path, monkeypatch):
    looks = {"disc": "a yellow disc on blue", "word": "the word exit in red letters"}
    library.save_procedure(Procedure("shapes", phases=dict.fromkeys(looks, ()), descriptions=looks))
    case, bar = open_scenes(user, tmp_path, "bare", list(looks), labelled=False), user.window.guess_bar
    before, guesses, guess_phases = library.timeline(case).layers, [], library.guess_phases
    monkeypatch.setattr(library, "guess_phases", lambda *given: guesses.extend(guess_phases(*given)) or guesses[:])
    user.click(bar.guess)
    first, second = user.wait(user.state.open_guesses, 120)
    assert {span.entry.label for span in guesses} <= set(looks)
    assert {(span.origin.kind, span.confidence) for span in guesses} == {(OriginKind.MODEL, None)}
    assert (guesses[0].start_us, guesses[-1].end_us) == (0, case.duration_us)
    assert library.timeline(case).layers == before
    assert [row.title for row in user.window.timeline.tracks.rows] == ["Rough guess", "Phases"]
    assert library.timeline(case).spans(Track.PHASES) == []
    user.press("Y")
    user.wait(lambda: user.state.open_guesses() == [second])
    (span,) = library.timeline(case).spans(Track.PHASES)
    assert (*span.range, span.entry.label, span.origin.kind) == (*first, OriginKind.PERSON)
    user.click(bar.dismiss)
    assert (bar.isVisible(), [row.title for row in user.window.timeline.tracks.rows]) == (False, ["Phases"])
