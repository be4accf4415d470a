"""What the VLM is asked. It only ever chooses among the procedure's own words."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from scrubline.analysis.deep.shots import Thing
from scrubline.analysis.deep.stages import PERSON, Seen, Stage, Things
from scrubline.domain.procedure import Procedure
from scrubline.media.picture import WHOLE, Pixels
from scrubline.models.packs import ModelPack
from scrubline.models.vlm import Question, Vlm
from scrubline_resources import ROOT

SURE = 0.5
"""An answer counts only if it is likelier than all others together."""
_INK = (0, 255, 0)

Marked = tuple[Pixels, Thing]


class Asker:
    """Each call answers for all that it is given at once, with an empty text where the model cannot tell."""

    def __init__(self, pack: ModelPack, procedure: Procedure) -> None:
        self.vlm, self._procedure = Vlm(pack), procedure
        self._words: dict[str, str] = tomllib.loads((ROOT / "prompts" / "twins.toml").read_text("utf-8"))

    def names(self, marked: Sequence[Marked]) -> list[str]:
        own = self._procedure
        return self._ask("name", marked, [own.roles if one.name == PERSON else own.subjects for _, one in marked])

    def acting(self, marked: Sequence[Marked]) -> list[Marked]:
        """With what each thing does, and to what."""
        own = self._procedure
        actions = self._ask("action", marked, [[*own.actions] * (one.name in own.subjects) for _, one in marked])
        marked = [(picture, replace(one, action=said)) for (picture, one), said in zip(marked, actions, strict=True)]
        others = [[name for name in own.entities if one.action and name != one.name] for _, one in marked]
        objects = self._ask("object", marked, others)
        return [(picture, replace(one, object=said)) for (picture, one), said in zip(marked, objects, strict=True)]

    def stage(self, *, with_actions: bool) -> Stage:
        own = self._procedure

        def work(seen: Sequence[Seen]) -> list[Things]:
            marked = [(picture, thing) for picture, things in seen for thing in things]
            roles = iter(self.names([pair for pair in marked if pair[1].name == PERSON]))
            marked = [(p, replace(one, name=next(roles) or PERSON) if one.name == PERSON else one) for p, one in marked]
            marked = self.acting(marked) if with_actions else marked
            states = [[state for state, names in own.attributes.items() if one.name in names] for _, one in marked]
            said = zip(marked, self._ask("attribute", marked, states), strict=True)
            things = (replace(one, attribute=attribute) for (_, one), attribute in said)
            return [tuple(next(things) for _ in one.things) for one in seen]

        words = own.name, own.subjects, own.roles, [*own.entities], [*own.actions], own.attributes, self._words
        return Stage("Describing", repr((self.vlm.pack.key, with_actions, words)), work, self.vlm)

    def _ask(self, topic: str, marked: Sequence[Marked], options: Sequence[Sequence[str]]) -> list[str]:
        questions = []
        for (picture, thing), own in zip(marked, options, strict=True):
            where = self._words["anywhere" if thing.box == WHOLE else "boxed"]
            text = self._words[topic].format(procedure=self._procedure.name, where=where, **vars(thing))
            questions += [Question([_boxed(picture, thing)], text, [*own, self._words["none"]])] if own else []
        answers = iter(self.vlm.choose_each(questions))
        chances = (next(answers) if own else [] for own in options)
        return [
            next((option for option, chance in zip(own, said, strict=False) if chance > SURE), "")
            for own, said in zip(options, chances, strict=True)
        ]


def _boxed(picture: Pixels, thing: Thing) -> Pixels:
    if thing.box == WHOLE:
        return picture
    x0, y0, x1, y1 = np.rint(np.array(thing.box) * (picture.shape[1::-1] * 2)).astype(int).tolist()
    return np.asarray(cv2.rectangle(picture.copy(), (x0, y0), (x1, y1), _INK, max(2, len(picture) // 150)), np.uint8)
