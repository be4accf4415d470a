"""The full pass's models of where things are: found by name, outlined, and placed in depth."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from scrubline.models.algebra import Floats, Mask
from scrubline.models.large import LargeModel, Picture
from scrubline.models.packs import ModelPack

Box = tuple[float, float, float, float]
_SAME = 0.6


class Detection(NamedTuple):
    name: str
    box: Box
    score: float


class TextDetector(LargeModel):
    """SAM 3, OWLv2 or Grounding DINO. Each has its own scale of scores, and so its own threshold."""

    model_class = "AutoModelForZeroShotObjectDetection"

    def __init__(self, pack: ModelPack) -> None:
        super().__init__(pack)
        self._detect, self.threshold = (self._owl, 0.2) if "owl" in self.model_type else (self._dino, 0.35)
        if self.model_type.startswith("sam3"):
            self.model_class, self.processor_class = "Sam3Model", "Sam3Processor"
            self._detect, self.threshold = self._sam3, 0.5

    def find(self, pictures: Sequence[Picture], names: Sequence[str]) -> list[list[Detection]]:
        """Surest first. A thing that answers to two names gets the likelier."""
        found = []
        for own in self.batches.run(partial(self._detect, names=names), pictures):
            places = [(x0, y0, x1 - x0, y1 - y0) for x0, y0, x1, y1 in (one.box for one in own)]
            kept = cv2.dnn.NMSBoxes(places, [one.score for one in own], self.threshold, _SAME)
            found.append([own[number] for number in kept])
        return found

    def _owl(self, pictures: Sequence[Picture], names: Sequence[str]) -> list[list[Detection]]:
        inputs = self.processor(text=[[*names]] * len(pictures), images=[*pictures], truncation=True, **_TENSORS)
        results = self.processor.post_process_grounded_object_detection(self._forward(inputs), self.threshold)
        found = []
        for picture, result in zip(pictures, results, strict=True):
            height, width = picture.shape[:2]
            padded = max(height, width) / np.array([width, height] * 2) if self.model_type == "owlv2" else 1
            found.append(_detections([names[label] for label in result["labels"]], result, padded))
        return found

    def _dino(self, pictures: Sequence[Picture], names: Sequence[str]) -> list[list[Detection]]:
        """A name at a time, since in a list it answers with words of several names run together."""
        found: list[list[Detection]] = [[] for _ in pictures]
        for name in names:
            inputs = self.processor(text=[f"{name}."] * len(pictures), images=[*pictures], **_TENSORS)
            results = self.processor.image_processor.post_process_object_detection(
                self._forward(inputs), self.threshold
            )
            for own, result in zip(found, results, strict=True):
                own += _detections([name] * len(result["scores"]), result)
        return found

    def _sam3(self, pictures: Sequence[Picture], names: Sequence[str]) -> list[list[Detection]]:
        import torch

        with torch.inference_mode():
            pixels = self._placed(self.processor(images=[*pictures], **_TENSORS))["pixel_values"]
            seen = self.model.get_vision_features(pixel_values=pixels)
        found: list[list[Detection]] = [[] for _ in pictures]
        for name in names:
            outputs = self._forward(self.processor(text=[name] * len(pictures), **_TENSORS), vision_embeds=seen)
            results = self.processor.post_process_object_detection(outputs, self.threshold)
            for own, result in zip(found, results, strict=True):
                own += _detections([name] * len(result["scores"]), result)
        return found


_TENSORS = {"return_tensors": "pt"}


def _detections(names: Sequence[str], result: Any, scale: Any = 1) -> list[Detection]:
    boxes = (result["boxes"].float().cpu().numpy() * scale).clip(0, 1).tolist()
    rows = zip(names, boxes, result["scores"].tolist(), strict=True)
    return [Detection(name, (x0, y0, x1, y1), score) for name, (x0, y0, x1, y1), score in rows if x0 < x1 and y0 < y1]


class Outliner(LargeModel):
    """SAM 2.1."""

    model_class, processor_class = "Sam2Model", "Sam2Processor"

    def masks(self, asked: Sequence[tuple[Picture, Sequence[Box]]]) -> list[Mask]:
        """For each picture, (boxes, side, side): masks stretched over the whole of it."""
        return self.batches.run(self._masks, asked)

    def _masks(self, asked: Sequence[tuple[Picture, Sequence[Box]]]) -> list[Mask]:
        most = max(len(boxes) for _, boxes in asked)
        corners = [(np.resize(boxes, (most, 4)) * (picture.shape[1::-1] * 2)).tolist() for picture, boxes in asked]
        inputs = self.processor(images=[picture for picture, _ in asked], input_boxes=corners, **_TENSORS)
        masks = (self._forward(inputs, multimask_output=False).pred_masks[:, :, 0] > 0).cpu().numpy()
        return [own[: len(boxes)] for own, (_, boxes) in zip(masks, asked, strict=True)]


class DepthModel(LargeModel):
    """Depth Anything."""

    model_class, processor_class = "AutoModelForDepthEstimation", "AutoImageProcessor"

    def maps(self, pictures: Sequence[Picture]) -> list[Floats]:
        """From 0 for the nearest of each picture to 1 for the farthest. The pictures are of one shape."""
        return self.batches.run(self._maps, pictures)

    def _maps(self, pictures: Sequence[Picture]) -> list[Floats]:
        maps = self._forward(self.processor(images=[*pictures], **_TENSORS)).predicted_depth.float().cpu().numpy()
        if self.model.config.depth_estimation_type != "metric":
            maps = -maps  # A relative model gives nearness.
        return [(one - one.min()) / (np.ptp(one) or 1) for one in maps]
