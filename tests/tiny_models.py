"""Random models of the large models' classes, saved as transformers folders. They show that the code fits them."""

from string import ascii_uppercase

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers

SMALL = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
LAYER = SMALL | {"num_hidden_layers": 1}
SIDE = {"height": 56, "width": 56}
VISION = ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>"]
TEMPLATE = (
    "{% for part in messages[0].content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}{% endfor %}\n"
)


def tokenizer(**options):
    words = Tokenizer(models.WordLevel({w: n for n, w in enumerate(["pad", "?", *VISION, *ascii_uppercase])}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return hf.TokenizersBackend(tokenizer_object=words, pad_token="pad", extra_special_tokens=VISION, **options)


def qwen():
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3], "rope_theta": 1e4}
    text = LAYER | {"vocab_size": 32, "num_key_value_heads": 2, "head_dim": 16, "rope_parameters": rope}
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 32}
    vision |= {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    ids = {"vision_start_token_id": 2, "image_token_id": 3, "vision_end_token_id": 4, "video_token_id": 5}
    pictures = hf.Qwen2VLImageProcessor(patch_size=16, size={"shortest_edge": 1024, "longest_edge": 4096})
    processor = hf.Qwen3VLProcessor(pictures, tokenizer(), hf.Qwen3VLVideoProcessor(), chat_template=TEMPLATE)
    return hf.Qwen3VLForConditionalGeneration(
        hf.Qwen3VLConfig(text_config=text, vision_config=vision, **ids)
    ), processor


def depth():
    backbone = hf.Dinov2Config(
        hidden_size=32, num_attention_heads=2, num_hidden_layers=2, out_indices=[1, 2], reshape_hidden_states=False
    )
    sizes = {"reassemble_hidden_size": 32, "neck_hidden_sizes": [8, 8], "fusion_hidden_size": 8, "head_hidden_size": 8}
    config = hf.DepthAnythingConfig(backbone_config=backbone, reassemble_factors=[2, 1], **sizes)
    return hf.DepthAnythingForDepthEstimation(config), hf.DPTImageProcessor(size=SIDE)


def owl():
    vision = LAYER | {"image_size": 56, "patch_size": 14}
    config = hf.Owlv2Config(text_config=LAYER | {"vocab_size": 32}, vision_config=vision, projection_dim=32)
    model = hf.Owlv2ForObjectDetection(config)
    torch.nn.init.zeros_(model.box_head.dense2.weight)
    return model, hf.Owlv2Processor(hf.Owlv2ImageProcessor(size=SIDE), tokenizer(model_max_length=16))


def dino():
    backbone = hf.SwinConfig(embed_dim=8, depths=[1, 1], num_heads=[1, 1], out_indices=[1, 2])
    sizes = {"d_model": 32, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "encoder_layers": 1, "decoder_layers": 2}
    text = hf.BertConfig(**LAYER, vocab_size=32)
    config = hf.GroundingDinoConfig(
        backbone_config=backbone, text_config=text, num_queries=4, num_feature_levels=2, **sizes
    )
    processor = hf.GroundingDinoProcessor(hf.GroundingDinoImageProcessor(size=SIDE), tokenizer())
    return hf.GroundingDinoForObjectDetection(config), processor


def sam3():
    backbone = LAYER | {"image_size": 56, "window_size": 2, "global_attn_indexes": [0], "pretrain_image_size": 56}
    part = SMALL | {"num_layers": 1}
    config = hf.Sam3Config(
        vision_config={"backbone_config": backbone | {"model_type": "sam3_vit_model"}, "fpn_hidden_size": 32},
        text_config=LAYER | {"vocab_size": 32, "max_position_embeddings": 32, "bos_token_id": 0, "eos_token_id": 1},
        geometry_encoder_config=part,
        detr_encoder_config=part,
        detr_decoder_config=part | {"num_queries": 4},
        mask_decoder_config={"hidden_size": 32, "num_attention_heads": 2},
    )
    return hf.Sam3Model(config), hf.Sam3Processor(hf.Sam3ImageProcessor(size=SIDE), tokenizer())


def saved(make, parent):
    torch.manual_seed(0)
    for part in make():
        part.save_pretrained(parent / make.__name__)
    return parent / make.__name__
