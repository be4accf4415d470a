"""Thumbs on the chat's results, which are judgements like any other."""

from __future__ import annotations

from scrubline.domain.annotation import Judgement, Moment, Relevance
from scrubline.search.answers import Hit
from scrubline_desktop.asking.answer import Exchange
from scrubline_desktop.asking.chat import Chat
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.state import moment


class Thumbs:
    """Only the person's own are shown, so none until they have said who they are."""

    def __init__(self, labelling: Labelling, chat: Chat) -> None:
        self._labelling, self._library, self._chat = labelling, labelling.library, chat
        chat.rated.connect(self._rate)
        chat.changed.connect(self._read)
        labelling.switched.connect(self._read)
        labelling.state.page_changed.connect(lambda: self._read(again=True))

    def _rate(self, exchange: Exchange, hit: Hit, relevance: Relevance) -> None:
        turns, case_id, where = exchange.turns, exchange.case_id, Moment(*moment(hit))
        said = None if exchange.ratings.get(where) == relevance else relevance

        def save(person: str) -> None:
            if exchange in self._chat.exchanges:
                exchange.show_ratings({**exchange.ratings, where: said})
            self._labelling.save(
                lambda: self._library.rate_result(turns, case_id, where, said, by=person),
                lambda _: self._read(again=True),
                lambda: self._read(again=True),
            )

        self._labelling.as_person(save)

    def _read(self, *, again: bool = False) -> None:
        person = self._labelling.state.person
        for exchange in self._chat.exchanges:
            if person and exchange.turns and (again or exchange.rated_by != person):
                if exchange.rated_by != person:
                    exchange.rated_by = person
                    exchange.show_ratings({})
                self._read_one(exchange, person)

    def _read_one(self, exchange: Exchange, person: str) -> None:
        def show(own: list[Judgement]) -> None:
            if exchange in self._chat.exchanges and exchange.rated_by == person:
                exchange.show_ratings({one.moment: one.relevance for one in own if one.moment})
            else:
                exchange.rated_by = ""

        self._labelling.read(lambda: self._library.ratings(exchange.turns, exchange.case_id, by=person), show)
