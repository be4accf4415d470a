"""The people detector in torch, as the source of its ONNX file."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn

from scrubline.domain.errors import ModelError


class PeopleNetwork(nn.Module):
    """DETR, with transformers' own ResNet in place of timm's, which would bring torchvision with it."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        classes = json.loads((folder / "config.json").read_bytes())["id2label"]
        self.person = next(int(number) for number, name in classes.items() if name == "person")
        untyped: Any = transformers  # Its annotations leave out the keywords used here.
        backbone = untyped.ResNetConfig(out_features=["stage4"])
        config = untyped.DetrConfig(backbone_config=backbone, id2label=classes, attn_implementation="eager")
        weights = {_renamed(name): weight for name, weight in load_file(folder / "model.safetensors").items()}
        self.detector, loading = untyped.DetrForObjectDetection.from_pretrained(
            None, config=config, state_dict=weights, output_loading_info=True
        )
        if loading["missing_keys"]:
            raise ModelError(f"the people model has no weights for {min(loading['missing_keys'])}")

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(1, 3, height, width) in [0, 1] -> for each query: the chance of a person, of any thing, and a box.

        A box is its centre and size, as fractions.
        """
        mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[:, :, None, None]
        output = self.detector(pixel_values=(pixels - mean) / spread)
        chances = output.logits[0].softmax(-1)  # The last class is "nothing".
        return chances[:, self.person], 1 - chances[:, -1], output.pred_boxes[0]


def _renamed(name: str) -> str:
    if "conv_encoder" not in name:
        return name
    name = name.replace("model.conv1", "model.embedder.embedder.convolution")
    name = name.replace("model.bn1", "model.embedder.embedder.normalization")
    name = re.sub(r"layer(\d)", lambda found: f"encoder.stages.{int(found[1]) - 1}.layers", name)
    name = re.sub(r"conv(\d)", lambda found: f"layer.{int(found[1]) - 1}.convolution", name)
    name = re.sub(r"bn(\d)", lambda found: f"layer.{int(found[1]) - 1}.normalization", name)
    return name.replace("downsample.0", "shortcut.convolution").replace("downsample.1", "shortcut.normalization")
