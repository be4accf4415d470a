"""The annotators' workbench, by keyboard and mouse."""

import json

import pytest
from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QPushButton

from scrubline.domain.annotation import Draft, Evidence, Moment, Pool, Relevance, Standing
from scrubline.domain.errors import Cancelled, LibraryError
from scrubline.domain.intervals import SECOND
from scrubline.library import Library
from scrubline_desktop.commands.label import LabelCommand
from scrubline_desktop.labelling.session import Tab
from scrubline_desktop.labelling.stage import GLANCE_SECONDS
from scrubline_desktop.shell.keyboard import HeldKeys
from scrubline_desktop.shell.memory import recall, remember
from scrubline_desktop.state import Page, Tone
from scrubline_desktop.window import Window
from tests.desktop.user import User, pixels_of, texts, write_case
from tests.videos import read_number

YES, NO, UNSURE = Relevance
FIRST, OTHER = "First Labeller", "Second Labeller"


def at(case, start, end):
    return Moment(case.id, start * SECOND, end * SECOND)


def give_name(user, name):
    assert "Who is labelling?" in texts(user.dialog())
    user.type(name)
    user.press("Return")
    user.wait(lambda: user.state.person == name)


def begin(user, tab, name=FIRST):
    user.press("Ctrl+5")
    give_name(user, name)
    user.activate()
    return go(user, tab)


def go(user, tab):
    page = user.window.label_page
    user.click(page.tabs, page.tabs.tabRect(list(Tab).index(tab)).center())
    user.wait(page.view.isVisible)
    return page.view


def judge(user, view, key):
    user.wait(lambda: view.stage.seen)
    user.qtbot.wait(round(1000 * GLANCE_SECONDS) + 20)
    user.press(key)


def pick(user, path):
    """Another dialog follows, so the window does not become active."""
    picker = user.dialog(QFileDialog)
    picker.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    picker.accept()


def saved(user):
    """Wait until all that was handed to the library is there."""
    done = []
    user.window.labelling.read(lambda: True, done.append)
    user.wait(lambda: done)


def said(user, query, name=FIRST):
    saved(user)
    own = user.window.workspace.library.own_judgements(query, by=name)
    return {one.moment: (one.relevance, one.trimmed) for one in own}


@pytest.fixture
def case(user, tmp_path, video):
    return user.open(write_case(tmp_path, video=video.name))


@pytest.fixture
def query(library, case):
    made = library.write_query(library.create_query_set("Study"), ["clipping"], by=OTHER, case=case, meaning="secret")
    library._record([Pool(made.id, tuple(at(case, start, start + 4) for start in (1, 6, 11, 15)))])
    return made


def test_the_queue_is_judged_trimmed_undone_and_resumed_by_keyboard(user, library, query):
    view = begin(user, Tab.QUEUE)
    user.wait(lambda: view.stage.seen)
    user.wait(lambda: len(view.stage.reel.player._ahead._ready) == 2)
    first, second, third, fourth = (moment for _, moment in view.waiting)
    reel = view.stage.reel
    user.press("Space", "Home", "Right")
    user.wait(lambda: reel.player.picture.covers(first.start_us + 2 * SECOND))
    assert read_number(pixels_of(reel.player.picture.image)) == first.start_us // 100_000 + 20
    user.press("I")
    judge(user, view, "1")
    assert read_number(pixels_of(reel.player.picture.image)) // 10 == second.start_us // SECOND and reel.playing
    user.press(*"2" * 20)  # Held down, as a remote desktop sends it.
    trim = first.start_us + 2 * SECOND, first.end_us
    user.wait(lambda: view.stage.seen)
    assert not any(
        action.autoRepeat() for action in user.window.commands.values() if action.shortcut().toString() in list("12345")
    )
    assert said(user, query) == {first: (YES, trim)}
    assert not {"secret", "Clipping and cutting", "Preparation"} & set(texts(user.window))

    user.press("5")
    judge(user, view, "3")
    assert said(user, query)[third] == (UNSURE, None) and view.counts.text().startswith("2 judged")
    user.press("Ctrl+Z")
    user.wait(lambda: reel.moment == third)
    user.press("Ctrl+Z")
    user.wait(lambda: reel.moment == first)
    assert (said(user, query), reel.trim) == ({}, trim)
    judge(user, view, "2")

    user.press("Ctrl+Shift+P")
    give_name(user, "Third Labeller")
    user.activate()
    user.wait(lambda: len(view.waiting) == 4)
    judge(user, view, "4")
    assert said(user, query, "Third Labeller") == {None: (YES, None)} and "All judged" in texts(view)
    user.click(user.window.label_page.person)
    user.click(next(one for one in user.dialog().findChildren(QPushButton) if one.text() == FIRST))
    user.wait(lambda: [moment for _, moment in view.waiting] == [second, third, fourth])


def test_messages_float_over_the_picture_and_leave_the_verdicts_clear(user, query):
    user.state.notify("Imported 5 queries to judge.", Tone.WARNING)
    view = begin(user, Tab.QUEUE)
    user.wait(lambda: view.stage.seen)
    picture, toasts = view.stage.picture, user.window.toasts
    user.wait(lambda: QRect(picture.mapTo(user.window, QPoint()), picture.size()).contains(toasts.geometry()))


def test_differences_are_told_apart_and_keys_rule_again_after_the_tolerance(user, library, case, query):
    for moment in (at(case, start, start + 4) for start in (1, 6, 11, 15)):
        library.judge(query, moment, YES, by=FIRST)
        library.judge(query, moment, NO, by=OTHER)
    view = begin(user, Tab.TOGETHER)
    user.wait(lambda: view.differences)
    assert len({view.list.item(row).text() for row in range(4)}) == 4
    view.tolerance.setFocus()
    user.press("Ctrl+A", "9", "Return")
    user.wait(lambda: "within 9 s" in view.agreement.text())
    judge(user, view, "2")
    assert view.differences[0].ruling.relevance == NO and view.tolerance.text() == "9.0 s"
    assert view.list.item(0).text().endswith("Settled: not relevant")


def test_a_repeat_that_qt_does_not_mark_is_still_known():
    def key(kind, at_ms):
        event = QKeyEvent(kind, Qt.Key.Key_2, Qt.KeyboardModifier.NoModifier)
        event.setTimestamp(at_ms)
        return event

    held = HeldKeys()
    held.note_release(key(QEvent.Type.KeyRelease, 1000))
    assert [held.repeats(key(QEvent.Type.ShortcutOverride, at_ms)) for at_ms in (1000, 1080)] == [True, False]


def test_a_judgement_that_cannot_be_saved_comes_back(user, library, query, monkeypatch):
    def full(*_, **__):
        raise LibraryError("the disk is full")

    view = begin(user, Tab.QUEUE)
    first = user.wait(lambda: view.waiting)[0]
    monkeypatch.setattr(library, "judge", full)
    judge(user, view, "1")
    user.notice("Not saved. The disk is full.")
    user.wait(lambda: view.waiting[0] == first and (len(view.waiting), view.done) == (4, 0))


def test_queries_are_written_from_review_and_kept_on_the_label_page(user, library, case):
    user.state.seek(7 * SECOND)
    user.press("Q")
    give_name(user, FIRST)
    user.wait(lambda: user.window.labelling.query_set)
    form = user.dialog()
    user.type("the clipping")
    user.press("Shift+Return")
    user.type("no, the cutting")
    assert form.kind.currentText() == "multi-turn"
    user.press("Return")
    user.activate()
    user.wait(user.window.writing_bar.isVisible)
    user.state.set_marks((SECOND, 3 * SECOND))
    user.press("Q")
    (query,) = library.queries("Queries")
    assert (query.turns, query.case_id) == (("the clipping", "no, the cutting"), case.id)
    assert said(user, query).keys() == {at(case, 1, 3), at(case, 6, 14)}

    library.judge(query, at(case, 15, 19), YES, by=OTHER)
    user.click(user.window.writing_bar.done)
    view = user.window.label_page.view
    user.wait(lambda: view.answers.count() == 2 and view.stage.seen)
    user.press("Del")
    user.wait(lambda: view.answers.count() == 1)
    user.press("Ctrl+Z")
    user.wait(lambda: view.answers.count() == 2)
    assert case.id in user.state.cases
    user.press("E")
    user.dialog()
    user.type(" of the duct")
    user.press("Return")
    user.activate()
    user.wait(lambda: view.asked.text().endswith("of the duct") and view.answers.count() == 2)
    user.press("X")
    user.wait(lambda: not view.query)
    user.click(view.aside)
    user.wait(lambda: view.list.count() == 2)
    user.press("R")
    user.wait(lambda: len(library.queries("Queries")) == 1)


def test_another_authors_meaning_stays_hidden_and_no_answer_is_withdrawn(user, query):
    view = begin(user, Tab.QUERIES)
    user.wait(lambda: view.query)
    assert "secret" not in " ".join(texts(view))
    user.press("E")
    assert (user.dialog().meaning.text(), user.dialog().kind.currentText()) == ("", "")
    user.choose("Save")
    user.press("4")
    user.wait(lambda: "You say that it has no answer" in texts(view))
    user.press("4")
    assert said(user, query) == {} and view.query == query


def test_drafts_wait_to_be_accepted_edited_or_rejected(user, library, case):
    evidence = (Evidence(at(case, 11, 13), "scissors cut"),)
    drafts = [Draft((words,), "direct", case.id, (at(case, 7, 9),), "told", evidence, "a model") for words in "abc"]
    first, second, _ = library.add_drafts(library.create_query_set("Study"), drafts)
    view = begin(user, Tab.DRAFTS)
    user.wait(lambda: view.stage.seen)
    assert {"Model-labelled", "told"} <= set(texts(view))
    user.press("W")
    assert view.stage.reel.moment == at(case, 11, 13)
    user.press("1", "2")
    assert said(user, first) == {at(case, 7, 9): (YES, None)}
    assert [one.id for one in library.queries("Study", Standing.REJECTED)] == [second.id]
    user.press("Ctrl+Z")
    user.wait(lambda: view.asked.text() == "b")
    user.press("E")
    user.dialog()
    user.type("etter")
    user.press("Return")
    user.activate()
    user.wait(lambda: len(view.drafts) == 1)
    assert [one.turns for one in library.queries("Study")] == [("a",), ("better",)]
    user.click(next(one for one in view.findChildren(QPushButton) if "open case" in one.text()))
    user.wait(lambda: len(view.drafts) > 1, 60)


@pytest.mark.usefixtures("models")
def test_thumbs_are_saved_with_the_topics_turns_and_come_back(user, qtbot, library, tmp_path):
    case = user.open(write_case(tmp_path))
    user.ask("preparation")
    user.ask("the clipper")
    exchange = user.ask("what came next?")
    assert exchange.turns == ("the clipper", "what came next?")
    card = exchange.cards[0]
    user.click(card.thumbs[YES])
    give_name(user, FIRST)
    user.activate()
    user.wait(card.thumbs[YES].isChecked)
    card.setFocus()
    user.press("1")
    saved(user)
    assert library.ratings(exchange.turns, case, by=FIRST) == [] and not card.thumbs[YES].isChecked()
    user.press("2", "Shift+L")
    assert not any(one.thumbs[YES].isVisible() for one in user.answered().cards)
    user.window.close()

    again = User(qtbot, Window(library))
    qtbot.addWidget(again.window)
    again.window.show()
    again.activate()
    card = again.wait(lambda: again.window.chat.exchanges)[-2].cards[0]
    assert not again.state.person and not card.thumbs[NO].isChecked()
    again.press("Ctrl+Shift+P")
    give_name(again, FIRST)
    again.wait(card.thumbs[NO].isChecked)
    again.window.close()


@pytest.mark.usefixtures("models")
def test_the_whole_trip_through_two_libraries(user, qtbot, library, case, tmp_path):
    truth, sent, back = at(case, 6, 14), tmp_path / "a.scrubline-assignment", tmp_path / "b.scrubline-results"
    rows = [("clipping and cutting", 6, 14), ("preparation", 14, 20)]  # Search will miss the second.
    lines = (
        {"id": words, "case": case.name, "turns": [words], "answers": [{"case": case.name, "start": a, "end": b}]}
        for words, a, b in rows
    )
    (tmp_path / "study.jsonl").write_text("\n".join(map(json.dumps, lines)))
    user.drop(tmp_path / "study.jsonl")
    give_name(user, FIRST)
    user.activate()
    together = go(user, Tab.TOGETHER)

    def link(view, words):
        return next(one for one in view.findChildren(QPushButton) if words in one.text() and one.isVisible())

    user.click(link(together, "Export an assignment"))
    tick = user.dialog().findChild(QCheckBox)
    assert not tick.isChecked()
    tick.click()
    user.click(user.dialog().buttons["Export…"])
    pick(user, sent)
    user.wait(sent.exists, 90)
    user.notice("Saved a.scrubline-assignment")

    with Library(tmp_path / "other") as elsewhere:
        other = User(qtbot, Window(elsewhere))
        qtbot.addWidget(other.window)
        other.window.show()
        other.drop(sent)
        give_name(other, OTHER)
        other.activate()
        queue = other.window.label_page.view
        other.wait(lambda: queue.waiting)
        while queue.waiting:
            query, moment = queue.waiting[0]
            other.wait(lambda: queue.stage.seen)
            reel = queue.stage.reel
            number = read_number(pixels_of(reel.player.picture.image))
            assert number == (reel.player.picture.start_us + reel.offset_us) // 100_000
            judge(other, queue, "1" if moment == truth and query.turns == (rows[0][0],) else "2")
        other.click(link(queue, "Export my results"))
        other.pick(back)
        other.notice("Saved")
        listed = go(other, Tab.QUERIES)
        other.wait(lambda: listed.query)
        assert not listed.attach.isVisible()
        other.window.close()

    user.activate()
    user.drop(back)
    user.notice(f"by {OTHER}")
    user.drop(back)
    user.notice("no new judgement")
    user.wait(together.unblind.isVisible)
    assert "Kappa" in together.agreement.text() and not together.differences
    user.click(together.unblind)
    user.wait(lambda: len(together.cards) == 2)
    judge(user, together, "2")
    user.press("Ctrl+Z")
    user.wait(lambda: not together.differences[0].ruling)
    judge(user, together, "1")

    user.press("Ctrl+Tab", "F")
    assert "Freeze 2 queries" in texts(user.dialog())
    user.choose("Freeze")
    versions = user.window.label_page.view
    user.wait(lambda: versions.version)
    user.press("R")
    user.wait(lambda: versions.misses, 60)
    assert versions.scores.rows[0][:2] == ("All", 2) and versions.scores.rows[0][2][0] == 0.5
    user.press("E")
    user.click(user.dialog().buttons["Export…"])
    user.pick(tmp_path / "out.jsonl")
    user.notice("out.jsonl")
    assert case.name not in (tmp_path / "out.jsonl").read_text()
    user.window.labelling.set_writing(query)
    user.press("A")
    assert not user.window.writing_bar.isVisible()
    assert (user.state.page, user.state.marks) == (Page.REVIEW, at(case, 14, 20).range)
    user.press("Ctrl+5", "S")
    assert (user.state.page, user.state.playhead_us) == (Page.REVIEW, 0)


@pytest.mark.usefixtures("models")
def test_without_video_the_words_are_judged_once_candidates_are_pooled(user, library, tmp_path):
    case = user.open(write_case(tmp_path))
    query = library.write_query(library.create_query_set("Study"), ["clipping"], by=OTHER, case=case)
    library.judge(query, at(case, 6, 14), YES, by=OTHER)
    view = begin(user, Tab.QUEUE)
    assert len(user.wait(lambda: view.waiting, 60)) > 1  # Alone, the attached answer would give itself away.
    moment = view.waiting[0][1]
    user.wait(lambda: view.stage.picture.words.text() == library.footage(moment).text)
    judge(user, view, "2")
    assert said(user, query) == {moment: (NO, None)}


def test_a_lost_video_cannot_be_judged(user, query, video):
    video.rename(video.with_name("moved.mp4"))
    view = begin(user, Tab.QUEUE)
    user.wait(lambda: "The video cannot be shown" in texts(view))
    user.press("2")
    assert said(user, query) == {}


def test_an_assignments_export_is_checked_by_default_and_can_be_cancelled(user, library, query, tmp_path, monkeypatch):
    asked = []

    def slow(*_, as_recorded, cancel):
        asked.append(as_recorded)
        cancel.wait(10)
        raise Cancelled("cancelled")

    monkeypatch.setattr(library, "screen", slow)
    begin(user, Tab.TOGETHER)
    user.window.commands[LabelCommand.EXPORT_ASSIGNMENT].trigger()
    user.click(user.dialog().buttons["Export…"])
    pick(user, out := tmp_path / "a.scrubline-assignment")
    user.wait(lambda: asked)
    user.choose("Cancel")
    user.window.close()
    assert asked == [False] and not out.exists() and not user.window.toasts.notices[1:]


def test_reopening_brings_back_the_case_playhead_and_size(user, qtbot, library, tmp_path):
    first = user.open(write_case(tmp_path))
    user.open(write_case(tmp_path, "later", "later.json"))
    user.state.open_case(first.id, 9 * SECOND)
    user.window.resize(1200, 700)
    remember(user.window, user.state, library.folder)
    for room, maximised in ((QSize(1920, 1040), False), (QSize(1366, 728), True)):
        qtbot.addWidget(window := Window(library))
        recall(window, window.state, library.folder, room)
        assert (window.state.case, window.state.playhead_us, window.isMaximized()) == (first, 9 * SECOND, maximised)
        assert maximised or window.size() == QSize(1200, 700)
        window.close()


def test_typing_replaces_the_suggested_procedure(user, case):
    user.press("Ctrl+P")
    user.type("hernia")
    assert user.window.procedure_bar.choice.currentText() == "hernia"
