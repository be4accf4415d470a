import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND
from scrubline.library import search_shelf
from scrubline.search import engine
from scrubline.search.parts import PartKind
from scrubline_desktop.asking.transcript import RECENT, Transcript
from scrubline_desktop.state import moment
from tests.desktop.user import texts, write_case

pytestmark = pytest.mark.usefixtures("models")

HOOKS = [{"start": 60 * n, "end": 60 * n + 9 + n, "subject": "hook", "action": "dissect"} for n in range(6)]


def chip(exchange, kind):
    return next(chip for chip in exchange.understanding.chips if chip.part.kind == kind)


def test_parts_are_reworded_and_removed_and_evidence_is_shown(user, tmp_path):
    chat = user.window.chat
    user.open(write_case(tmp_path))
    first = user.ask("the scissors after the clipper")
    shown = " ".join(texts(first.cards[0]))
    assert "Related to" in shown and "0:07" in shown and "Imported" in shown and "scissors" in shown
    assert not chip(first, PartKind.TARGET).remove.isVisible()

    user.click(chip(first, PartKind.LINK))
    assert first.understanding.editor.text() == chip(first, PartKind.LINK).part.words.strip()
    user.press("Esc")
    assert chip(first, PartKind.LINK).hasFocus() and not first.understanding.editor.isVisible()
    user.press("Del")
    assert [part.kind for part in user.answered().answer.parts] == [PartKind.TARGET]
    assert not any(one.changeable for one in first.understanding.chips)

    user.press("Up", "Return")
    user.type("the clipper")
    user.press("Return")
    assert user.answered().hits[0].start_us == 7 * SECOND
    assert chat.question.hasFocus()

    user.click(chip(user.ask("the scissors after the clipper"), PartKind.LINK).remove)
    assert not user.answered().hits[0].anchors
    kept = user.window.workspace.library.conversation(user.state.case, kept=True).exchanges
    assert [record.question for record in kept] == [exchange.question for exchange in chat.exchanges]


def test_results_are_rejected_and_liked(user, library, tmp_path):
    case = user.open(write_case(tmp_path, actions=HOOKS, duration=400))
    first = user.ask("the hook")
    user.click(first.cards[0].reject)
    second = user.answered()
    user.press("Down", "X")
    left = {moment(hit) for hit in user.answered().hits}
    assert left and not left & {moment(first.hits[0]), moment(second.hits[0])}

    assert not first.cards[0].reject.isVisible()
    user.click(first.cards[1])
    user.press("X")
    user.notice("latest answer")
    user.press("Shift+L")
    assert moment(first.hits[1]) not in map(moment, user.answered().hits)
    user.click(first.cards[0].like)
    assert "hook" in user.answered().hits[0].title
    kept = library.conversation(case, kept=True).exchanges
    assert [record.question for record in kept] == [exchange.question for exchange in user.window.chat.exchanges]


def test_the_first_answer_is_updated_in_place_and_outlives_a_cancel(user, tmp_path, monkeypatch):
    go_on, refine = threading.Event(), engine.refine
    monkeypatch.setattr(engine, "refine", lambda *arguments: go_on.wait(20) and refine(*arguments))
    chat = user.window.chat
    user.open(write_case(tmp_path, actions=HOOKS, duration=400))
    chat.ask("the hook")
    exchange = chat.latest
    card = user.wait(lambda: exchange.cards, 60)[1]
    assert exchange.searching and user.state.hits == exchange.hits
    user.click(card)
    exchange.show_answer(replace(exchange.answer, hits=exchange.answer.hits[::-1]))
    assert card in exchange.cards and card.hit is user.state.selected_hit
    go_on.set()
    assert card in user.answered().cards and card.property("selected")

    go_on.clear()
    chat.start_over()
    chat.ask("the hook")
    user.wait(lambda: chat.latest.cards)
    user.press("Esc")
    go_on.set()
    assert not chat.searching and chat.latest.cards[0].isVisible()
    assert user.ask("the hook").hits


def test_a_kept_conversation_is_restored_as_the_library_is_now(user, library, tmp_path):
    chat = user.window.chat
    stays, goes = (user.open(write_case(tmp_path, name, f"{name}.json")) for name in ("stays", "goes"))
    talk = library.conversation(kept=True)
    assert {hit.case_id for hit in talk.ask("clipping the cystic duct").hits} == {stays.id, goes.id}
    library.remove(goes)
    for _ in range(RECENT + 1):
        talk.ask("clipping the cystic duct")
    user.window.workspace.change(lambda _: library.rename(stays, "<b>renamed"))
    user.wait(lambda: len(user.state.cases) == 1)
    user.click(chat.whole_library)
    assert len(user.wait(lambda: chat.exchanges)) == RECENT
    assert {hit.case_name for hit in user.state.hits} == {"<b>renamed"}
    assert "<b>renamed" in texts(chat.latest.cards[0]) and chat.latest.changeable
    user.click(next(one for one in chat.findChildren(Transcript) if one.isVisible()).earlier)
    assert len(chat.exchanges) == RECENT + 1 and not chat.exchanges[0].cards

    user.press("Ctrl+Z")
    user.wait(lambda: "stays" in texts(chat.latest.cards[0]))
    user.press("Ctrl+N")
    assert not chat.exchanges and not user.state.hits
    user.wait(lambda: not library.conversation(kept=True).exchanges)


def test_the_selected_cases_are_a_scope(user, tmp_path):
    chat = user.window.chat
    a, b, c = (user.open(write_case(tmp_path, name, f"{name}.json")) for name in "abc")
    assert not chat.selected.isVisible()
    user.click_case(a, Qt.KeyboardModifier.ControlModifier)
    assert (chat.selected.text(), chat.selected.isChecked(), user.state.case) == ("2 selected", True, c)
    exchange = user.ask("clipping the cystic duct")
    assert {hit.case_id for hit in exchange.hits} == {a.id, c.id}
    user.click(next(card for card in exchange.cards if card.hit.case_id == a.id))
    assert (user.state.case, chat.latest) == (a, exchange)

    user.click_case(b)
    assert (user.state.case, chat.selected.isVisible(), chat.this_case.isChecked()) == (b, False, True)
    user.click_case(a)
    user.click_case(c, Qt.KeyboardModifier.ShiftModifier)
    assert chat.selected.text() == "3 selected"
    user.click_case(b, Qt.KeyboardModifier.ControlModifier)
    assert chat.latest is exchange
    user.press("Del")
    user.choose("Remove")
    user.wait(lambda: not chat.selected.isVisible())
    assert len(user.window.case_list.view.selectedIndexes()) == 1


def test_a_missing_model_is_reported_only_when_asked(user, tmp_path, monkeypatch):
    def missing(role):
        raise ModelError("the text model is missing")

    monkeypatch.setattr(search_shelf, "open_pack", missing)
    chat = user.window.chat
    user.window.workspace.keep_search_ready()
    user.open(write_case(tmp_path))
    user.press("Ctrl+N")
    chat.ask("the clipper")
    user.wait(lambda: "The text model is missing." in texts(chat))
    assert not [notice for notice in user.window.toasts.notices if "model" in notice.text]


def test_preparing_follows_changes_lets_questions_in_and_stops_on_close(user, library, tmp_path, monkeypatch):
    runs = []

    def prepare(cancel):
        runs.append(cancel)
        if len(runs) > 1:
            cancel.wait(60)

    monkeypatch.setattr(library, "prepare_search", prepare)
    user.window.workspace.keep_search_ready()
    user.open(write_case(tmp_path))
    user.wait(lambda: len(runs) == 2)
    assert user.ask("the clipper").hits
    user.window.close()
    assert runs[1].is_set()


def test_the_player_goes_to_the_best_result_unless_the_user_has_moved_on(user, tmp_path):
    other = user.open(write_case(tmp_path, "other", "other.json", actions=HOOKS, duration=400))
    case, state = user.open(write_case(tmp_path)), user.state
    best = user.ask("the scissors").hits[0]
    assert (state.playhead_us, state.selected_hit) == (11 * SECOND, best)
    user.window.chat.ask("the clipper")
    state.seek(2 * SECOND)
    assert user.answered().hits and state.playhead_us == 2 * SECOND
    user.click(user.window.chat.whole_library)
    assert user.ask("the hook").hits[0].case_id == other.id
    assert (state.case, state.playhead_us) == (case, 2 * SECOND)
