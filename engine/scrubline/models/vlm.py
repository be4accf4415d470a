"""The vision-language model: any image-text model that transformers has built in."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

import cv2
import numpy as np

from scrubline.models.large import LargeModel, Picture

LONGEST_SIDE = 512


class Question(NamedTuple):
    pictures: Sequence[Picture]
    text: str
    options: Sequence[str]


class Vlm(LargeModel):
    model_class = "AutoModelForImageTextToText"
    half_precision = True

    def write(self, pictures: Sequence[Picture], prompt: str, most_tokens: int) -> str:
        """The likeliest words, so that the same input gives the same text."""
        inputs = self._placed(self._inputs([(pictures, prompt)]))
        tokens = self.model.generate(**inputs, max_new_tokens=most_tokens, do_sample=False)
        return str(self.processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)).strip()

    def choose(self, pictures: Sequence[Picture], question: str, options: Sequence[str]) -> list[float]:
        """A probability for each option. Up to 26 are scored in one forward pass."""
        return self.choose_each([Question(pictures, question, options)])[0]

    def choose_each(self, questions: Sequence[Question]) -> list[list[float]]:
        """More options than there are letters are asked in heats, whose winners meet in a final."""
        size = len(LETTERS)
        heats = [
            [one._replace(options=one.options[at : at + size]) for at in range(0, len(one.options), size)]
            for one in questions
        ]
        scored = iter(self.batches.run(self._score, [heat for own in heats for heat in own]))
        answers = []
        for question, own in zip(questions, heats, strict=True):
            chances = [next(scored) for _ in own]
            winners = [heat.options[chance.index(max(chance))] for heat, chance in zip(own, chances, strict=True)]
            final = self.choose(question.pictures, question.text, winners) if len(own) > 1 else [1.0] * len(own)
            answers.append([share * one for share, chance in zip(final, chances, strict=True) for one in chance])
        return answers

    def _score(self, questions: Sequence[Question]) -> list[list[float]]:
        turns = []
        for pictures, text, options in questions:
            listed = (f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False))
            turns.append((pictures, "\n".join([text, *listed, "Answer with the letter."])))
        logits = self._forward(self._inputs(turns, "Answer:"), logits_to_keep=1, use_cache=False).logits[:, -1]
        tokens = [self.processor.tokenizer.encode(f" {letter}", add_special_tokens=False)[-1] for letter in LETTERS]
        return [
            row[tokens[: len(one.options)]].float().softmax(0).tolist()
            for row, one in zip(logits, questions, strict=True)
        ]

    def _inputs(self, turns: Sequence[tuple[Sequence[Picture], str]], opening: str = "") -> Any:
        """`opening` is put in the model's mouth, so that its next token is the answer."""
        processor, texts = self.processor, []
        processor.tokenizer.padding_side = "left"
        if hasattr(processor.image_processor, "do_image_splitting"):
            processor.image_processor.do_image_splitting = False  # One tile and not seventeen.
        for pictures, prompt in turns:
            # Angle brackets in a user's vocabulary could spell the model's control tokens.
            content = [*({"type": "image"} for _ in pictures), {"type": "text", "text": prompt.replace("<", " ")}]
            text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
            texts.append(f"{text} {opening}" if opening and not text[-1].isspace() else text + opening)
        images = [[_small(picture) for picture in pictures] for pictures, _ in turns]
        return processor(text=texts, images=images, padding=True, return_tensors="pt")


def _small(picture: Picture) -> Picture:
    scale = min(1, LONGEST_SIDE / max(picture.shape[:2]))
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
