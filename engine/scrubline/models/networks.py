"""The networks in torch: for CUDA, for training, and as the source of the ONNX and GGUF files that a CPU runs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from scrubline.models.frames import REGION_GRID, REGION_LAYER

transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]

ADAPTER = "adapter.safetensors"


class FrameNetwork(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.tower: Any = transformers.SiglipVisionModel.from_pretrained(
            folder, local_files_only=True, dtype=torch.float32
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 3, side, side) in [-1, 1] -> pooled (batch, width), regions (batch, grid * grid, width)."""
        output = self.tower(pixel_values=pixels, output_hidden_states=True)
        patches = output.hidden_states[REGION_LAYER]
        patches = nn.functional.layer_norm(patches, patches.shape[-1:])
        block = round(patches.shape[1] ** 0.5) // REGION_GRID
        regions = torch.unflatten(patches, 1, (REGION_GRID, block, REGION_GRID, block)).mean((2, 4))
        return output.pooler_output, regions.flatten(1, 2)


class TextNetwork(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """(batch, length) -> unit vectors (batch, width), by mean pooling."""
        return mean_direction(self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state, mask)


def mean_direction(states: Tensor, mask: Tensor) -> Tensor:
    return nn.functional.normalize((states * mask[..., None]).sum(1), dim=-1)


def load_prompt_encoder(folder: Path) -> tuple[Any, Any]:
    tower = transformers.SiglipTextModel.from_pretrained(folder, local_files_only=True, dtype=torch.float32)
    return tower, transformers.AutoTokenizer.from_pretrained(folder, local_files_only=True)


def embed_prompts(folder: Path, prompts: list[str]) -> NDArray[np.float32]:
    """Unit vectors from the frame encoder's text tower, which analysis itself never loads."""
    tower, tokenizer = load_prompt_encoder(folder)
    with torch.inference_mode():
        output = tower(**tokenizer(prompts, padding="max_length", max_length=64, truncation=True, return_tensors="pt"))
    return nn.functional.normalize(output.pooler_output, dim=-1).numpy()


def load_text_encoder(folder: Path) -> Any:
    return transformers.AutoModel.from_pretrained(
        folder, local_files_only=True, add_pooling_layer=False, dtype=torch.float32, use_safetensors=True
    )


def load_language_model(folder: Path) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(folder, local_files_only=True, dtype=torch.float32)


def with_adapter(model: Any, rank: int) -> Any:
    return get_peft_model(model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"))


def save_adapter(model: Any, folder: Path) -> None:
    weights = get_peft_model_state_dict(model, save_embedding_layers=False)
    save_file({name: weight.cpu().half() for name, weight in weights.items()}, folder / ADAPTER)


def load_adapter(model: Any, folder: Path) -> Any:
    weights = load_file(folder / ADAPTER)
    adapted = with_adapter(model, rank=min(next(iter(weights.values())).shape))
    set_peft_model_state_dict(adapted, weights)
    return adapted


def merge_adapter(model: Any, folder: Path) -> Any:
    return load_adapter(model, folder).merge_and_unload().eval()
