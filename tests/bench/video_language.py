"""One step of the paper's size, on a tiny clip and random weights: `python -m tests.bench.video_language`."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from torchvision.models.video import swin3d_b
from transformers import BertConfig, BertModel

from scrubline.analysis.footage import Footage
from scrubline.domain.intervals import SECOND
from scrubline.jobs.progress import ignore_progress
from scrubline.learning.video_language import fit, new_model
from scrubline.learning.video_language_data import Clip, Source
from scrubline.models.packs import Role, open_pack
from scrubline.models.video_language_pack import SIZES, TOKENIZER
from tests.videos import write_video


def main(work: Path) -> None:
    BertModel(BertConfig()).save_pretrained(text := work / "bert")
    (text / TOKENIZER).write_bytes((open_pack(Role.TEXT).folder / TOKENIZER).read_bytes())
    torch.save(swin3d_b().state_dict(), work / "swin3d_b.pth")
    footage = Footage(np.zeros(0), np.zeros(0), [(write_video(work / "a.mp4"), 2 * SECOND, "")])
    clips = [
        Clip(footage, (n * SECOND, (n + 1) * SECOND), (said,)) for n, said in enumerate(("It starts.", "It ends."))
    ]
    sources = [Source("a", frozenset(), clips)]
    model = new_model(SIZES["paper"].model_copy(update={"side": 32, "frames": 2, "batch": 4}), sources, text, work)
    for lora in (False, True):
        before = model.video.swin.features[0][0].attn.qkv.weight.detach().clone()
        trained = fit(ignore_progress, model, sources, 1, lora=lora)
        change = (model.video.swin.features[0][0].attn.qkv.weight - before).abs().max()
        print(f"{'LoRA' if lora else 'In full'}: {trained:,} parameters; Swin's first attention moved by {change:.1e}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
