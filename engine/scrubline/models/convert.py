"""Building each role's pack from its published model. A builder fills `out` and returns the model's width."""

from __future__ import annotations

import json
import logging
import shutil
import warnings
from copy import deepcopy
from pathlib import Path
from typing import Any

import gguf
import torch

from scrubline.models import lettering, people
from scrubline.models.eight_bit import write_eight_bit
from scrubline.models.frames import SIDE
from scrubline.models.networks import (
    FrameNetwork,
    TextNetwork,
    load_language_model,
    load_prompt_encoder,
    load_text_encoder,
    merge_adapter,
)
from scrubline.models.packs import Role
from scrubline.models.people_network import PeopleNetwork
from scrubline.models.rotated import rotate_and_round

logging.disable(logging.WARNING)  # The exporter, the quantizer and the GGUF writer narrate every node.


def build_frames(source: Path, out: Path) -> int:
    network = FrameNetwork(source).eval()
    deepcopy(network.tower).half().save_pretrained(out)
    rotate_and_round(network.tower.encoder.layers)
    export_onnx(network, {"pixels": torch.zeros(1, 3, SIDE, SIDE)}, None).save(out / "model.onnx", external_data=False)
    return int(network.tower.config.hidden_size)


def build_prompts(source: Path, out: Path) -> int:
    """The frame encoder's text tower."""
    tower, tokenizer = load_prompt_encoder(source)
    tower.half().save_pretrained(out)
    tokenizer.save_pretrained(out)
    return int(tower.config.hidden_size)


def build_text(source: Path, out: Path) -> int:
    return write_text(merge_adapter(load_text_encoder(source), Role.TEXT.shipped), source, out)


def write_text(encoder: Any, source: Path, out: Path) -> int:
    """The graph that search runs, the tokenizer in `source`, and the weights that training starts from."""
    inputs = {name: torch.ones(2, 8, dtype=torch.int64) for name in ("tokens", "mask")}
    shapes = {name: {0: "batch", 1: "length"} for name in inputs}
    export_onnx(TextNetwork(encoder).eval(), inputs, shapes).save(out / "model.onnx", external_data=False)
    shutil.copyfile(source / "tokenizer.json", out / "tokenizer.json")
    encoder.half().save_pretrained(out)
    return int(encoder.config.hidden_size)


def build_planner(source: Path, out: Path) -> int:
    write_gguf(merge_adapter(load_language_model(source), Role.PLANNER.shipped), source, out / "model.gguf")
    return 0


def build_lettering(source: Path, out: Path) -> int:
    finder = source / "PP-OCRv6_det_small.onnx"
    write_eight_bit(finder, out / lettering.FINDER, lambda card: lettering.network_input(card, *card.shape[1::-1]))
    shutil.copyfile(source / "PP-OCRv6_rec_small.onnx", out / lettering.READER)
    return 0


def build_people(source: Path, out: Path) -> int:
    inputs = {"pixels": torch.zeros(1, 3, people.HEIGHT, people.WIDTH)}
    export_onnx(PeopleNetwork(source).eval(), inputs, None).save(out / people.EXACT, external_data=False)
    write_eight_bit(out / people.EXACT, out / people.QUICK, people.network_input, exact_layers=1)
    return 0


def build_speech(source: Path, out: Path) -> int:
    """Any Whisper, as CTranslate2 runs it. The converter leaves out the languages unless they are listed again."""
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(str(source), copy_files=["tokenizer.json", "preprocessor_config.json"])
    converter.convert(str(out), quantization="int8", force=True)
    languages = json.loads((source / "generation_config.json").read_bytes()).get("lang_to_id", {})
    config = json.loads((out / "config.json").read_bytes()) | {"lang_ids": sorted(languages.values())}
    (out / "config.json").write_text(json.dumps(config))
    return 0


def write_gguf(model: Any, source: Path, path: Path) -> None:
    """A SmolLM2 model with 8-bit matrices, and the tokenizer in `source`."""
    config = model.config
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    control = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weight = parameter.detach().float().numpy()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers keeps the two halves of each rotary pair apart; llama.cpp interleaves them.
            weight = weight.reshape(-1, 2, config.head_dim // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names[name.removesuffix(".weight")] + ".weight", gguf.quantize(weight, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def export_onnx(network: torch.nn.Module, inputs: dict[str, torch.Tensor], shapes: Any) -> Any:
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        return torch.onnx.export(network, kwargs=inputs, input_names=[*inputs], dynamic_shapes=shapes, verbose=False)


BUILDERS = {
    Role.FRAMES: build_frames,
    Role.TEXT: build_text,
    Role.PLANNER: build_planner,
    Role.LETTERING: build_lettering,
    Role.PEOPLE: build_people,
    Role.PROMPTS: build_prompts,
    Role.SPEECH: build_speech,
}
