"""An 8-bit copy of a convolutional network, which ONNX Runtime runs about twice as fast."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_static
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

_OPERATORS = ["Conv", "Relu", "MaxPool", "Concat", "Add", "Mul", "Resize", "GlobalAveragePool"]
_PER_CHANNEL_OPSET = 13
_CARD = (512, 384)
_BLURS = (0.3, 0.6, 1.3, 3)


def write_eight_bit(
    source: Path, out: Path, prepare: Callable[[NDArray[np.uint8]], NDArray[np.float32]], exact_layers: int = 0
) -> None:
    """`prepare` makes the network's input from a picture. The first `exact_layers` convolutions stay as they are."""
    graph = onnx.load(source)
    if graph.opset_import[0].version < _PER_CHANNEL_OPSET:
        graph = onnx.version_converter.convert_version(graph, _PER_CHANNEL_OPSET)
    quantizer = MatMulNBitsQuantizer(graph, bits=8, block_size=128, is_symmetric=True, accuracy_level=4)
    quantizer.process()
    with TemporaryDirectory(dir=out.parent) as folder:
        fused = _fused(quantizer.model.model, Path(folder, "fused.onnx"))
        nodes = onnx.load(fused).graph.node
        layers = [number for number, node in enumerate(nodes) if node.op_type == "Conv"]
        inputs = ({graph.graph.input[0].name: prepare(card)} for card in _cards())
        quantize_static(
            fused,
            out,
            SimpleNamespace(get_next=lambda: next(inputs, None)),
            op_types_to_quantize=_OPERATORS,
            nodes_to_quantize=[node.name for node in nodes[layers[exact_layers] : layers[-1] + 1]],
            per_channel=True,
            reduce_range=True,  # With all 8 bits of a weight, sums overflow on processors without VNNI.
            activation_type=QuantType.QUInt8,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )


def _fused(graph: Any, path: Path) -> Path:
    """Normalisations are folded into their convolutions, and each GELU is made one step, before any is rounded."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(
        graph.SerializeToString(), options, ["CPUExecutionProvider"], disabled_optimizers=["ConvActivationFusion"]
    )
    return path


def _cards() -> Iterator[NDArray[np.uint8]]:
    """Heaps of discs and writing, to find each layer's range. They are gaudy: a range too narrow does most harm."""
    random = np.random.default_rng(0)
    for blur in _BLURS:
        card = np.zeros((*_CARD[::-1], 3), np.uint8)
        for largest in np.geomspace(_CARD[0] / 2, 2, 600):
            place, colour = random.integers(_CARD).tolist(), random.integers(256, size=3).tolist()
            cv2.circle(card, place, 1 + int(largest * random.random()), colour, cv2.FILLED, cv2.LINE_AA)
        for line in range(6):
            place, ink = random.integers((_CARD[0] // 2, _CARD[1])).tolist(), (255 * (line % 2),) * 3
            font = cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(card, "Abc 0123456789", place, font, 0.4 + 0.2 * line, ink, 1 + line // 3, cv2.LINE_AA)
        yield np.asarray(cv2.GaussianBlur(card, (0, 0), blur), np.uint8)
