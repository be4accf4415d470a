"""The frame encoder's speed under each runtime and precision, and how far its features move from fp32's.

python -m tests.bench.encoders ../shared/data/tool-boxes
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from scrubline.models.convert import export_onnx
from scrubline.models.fetch import source_folder
from scrubline.models.networks import FrameNetwork
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import cores, onnx_session


def by_torch(network, dtype):
    def run(pixels):
        with torch.inference_mode():
            return network.to(dtype)(torch.from_numpy(pixels).to(dtype))[0].float().numpy()

    return run


def by_onnx(path):
    session = onnx_session(path, threads=1)

    def run(pixels):
        with ThreadPoolExecutor(cores()) as pool:
            return np.vstack(list(pool.map(lambda one: session.run(None, {"pixels": one[None]})[0], pixels)))

    return run


def main(images, work):
    pictures = [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in sorted(images.glob("*.jpg"))[::50]]
    pixels = np.stack([cv2.resize(picture, (224, 224), interpolation=cv2.INTER_AREA) for picture in pictures])
    pixels = np.ascontiguousarray(pixels.transpose(0, 3, 1, 2), np.float32) / 127.5 - 1
    network = FrameNetwork(source_folder(Role.FRAMES)).eval()
    graph = export_onnx(network, {"pixels": torch.from_numpy(pixels[:1])}, None).model_proto
    del graph.graph.value_info[:]
    onnx.save(graph, work / "fp32.onnx")
    quantize_dynamic(work / "fp32.onnx", work / "tensor.onnx", ["MatMul"], per_channel=True, reduce_range=True)
    blocks = MatMulNBitsQuantizer(graph, bits=8, block_size=128, is_symmetric=True, accuracy_level=4)
    blocks.process()
    blocks.model.save_model_to_file(str(work / "blocks.onnx"))

    reference = None
    for name, run in {
        "torch fp32": by_torch(network, torch.float32),
        "torch bf16": by_torch(network, torch.bfloat16),
        "ONNX Runtime fp32": by_onnx(work / "fp32.onnx"),
        "ONNX Runtime int8, a scale per tensor": by_onnx(work / "tensor.onnx"),
        "ONNX Runtime int8, a scale per 128": by_onnx(work / "blocks.onnx"),
        "ONNX Runtime int8, rotated": by_onnx(open_pack(Role.FRAMES).folder / "model.onnx"),
    }.items():
        run(pixels[:2])
        started = time.monotonic()
        features = run(pixels)
        rate = len(pixels) / (time.monotonic() - started)
        reference = features if reference is None else reference
        # All surgical frames are much alike, so agreement is judged on what is left without their mean.
        ours, theirs = (torch.from_numpy(own - reference.mean(0)) for own in (features, reference))
        print(f"{name:40}{rate:6.1f} frames/s   cosine {torch.cosine_similarity(ours, theirs).mean():.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
