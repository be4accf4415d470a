"""Running each kind of model once on made-up input, to show that it runs on this machine."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scrubline.models.frames import FrameEncoder
from scrubline.models.large import Picture
from scrubline.models.lettering import LetteringDetector
from scrubline.models.packs import ModelPack, Role
from scrubline.models.people import PeopleDetector
from scrubline.models.planner import LanguageModel
from scrubline.models.seeing import DepthModel, Outliner, TextDetector
from scrubline.models.speech import RATE, Listener
from scrubline.models.text import TextEncoder
from scrubline.models.vlm import Vlm

_WORDS = "Test card 1234"


def rehearse(role: Role, pack: ModelPack) -> bool:
    """Whether the model's answer has the right form. It says nothing of accuracy."""
    return _REHEARSALS[role](pack)


def _card() -> Picture:
    card = np.full((192, 384, 3), 24, np.uint8)
    cv2.putText(card, _WORDS, (30, 105), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255, 255, 255), 2, cv2.LINE_AA)
    return card


def _is_sound(numbers: ArrayLike) -> bool:
    return bool(np.isfinite(numbers).all() and np.any(numbers))


def _prompts(pack: ModelPack) -> bool:
    from scrubline.models.networks import embed_prompts

    return _is_sound(embed_prompts(pack.folder, [_WORDS]))


def _speech(pack: ModelPack) -> bool:
    listener, silence = Listener(pack), np.zeros(RATE, np.float32)
    # Silence stops at the detector of voices, so Whisper is asked directly too.
    return not list(listener.words(silence)) and _is_sound(listener._whisper.detect_language(silence)[1])


_REHEARSALS: dict[Role, Callable[[ModelPack], bool]] = {
    Role.FRAMES: lambda pack: _is_sound(FrameEncoder(pack).encode([_card()]).pooled),
    Role.TEXT: lambda pack: _is_sound(TextEncoder(pack).embed([_WORDS])),
    Role.PLANNER: lambda pack: LanguageModel(pack).write(_WORDS, 'root ::= "yes" | "no"') in ("yes", "no"),
    Role.LETTERING: lambda pack: bool(LetteringDetector(pack).find(_card(), 1)),
    Role.PEOPLE: lambda pack: _is_sound([chance for _, chance in PeopleDetector(pack).surely(_card(), 0)]),
    Role.PROMPTS: _prompts,
    Role.SPEECH: _speech,
    Role.DETECTOR: lambda pack: len(TextDetector(pack).find([_card()], ["writing"])) == 1,
    Role.MASKS: lambda pack: len(Outliner(pack).masks([(_card(), [(0.05, 0.3, 0.95, 0.7)])])) == 1,
    Role.DEPTH: lambda pack: _is_sound(DepthModel(pack).maps([_card()])[0]),
    Role.VLM: lambda pack: _is_sound(Vlm(pack).choose([_card()], "Is there writing?", ["yes", "no"])),
}
