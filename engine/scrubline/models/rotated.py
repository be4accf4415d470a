"""The frame encoder's matrices in 8 bits, for export to ONNX Runtime (docs/models.md).

The quick kernel has one scale for all of a tensor's activations, and SigLIP's outliers would use up its range. Rotating
the channels spreads each outlier over its neighbours. The weights are rotated alike, so the product is the same.
"""

from __future__ import annotations

from functools import reduce

import torch
from torch import Tensor, nn

BLOCK = 32
DELICATE_LAYERS = 3
"""What is rounded off in the first layers grows through all the rest."""
_HADAMARD = reduce(torch.kron, [torch.tensor([[1.0, 1], [1, -1]])] * (BLOCK.bit_length() - 1)) / BLOCK**0.5
_ROTATION = _HADAMARD * torch.randn(BLOCK, 1, generator=torch.Generator().manual_seed(0)).sign()
"""Without the random signs, a block of positive values would pile up in one channel."""


class RotatedLinear(nn.Module):
    """It can only be exported, not run in torch. `by_token` gives each token a scale of its own, for a little time."""

    weight: Tensor
    scale: Tensor

    def __init__(self, linear: nn.Linear, *, by_token: bool) -> None:
        super().__init__()
        weight = _rotated(linear.weight.detach()).T
        self.register_buffer("scale", weight.abs().amax(0) / 127)
        self.register_buffer("weight", (weight / self.scale).round().to(torch.int8).contiguous())
        self.bias, self._by_token = linear.bias, by_token

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = _rotated(inputs)
        if not self._by_token:
            return self._product(inputs, self.bias)
        size = inputs.amax(-1, keepdim=True) + 1e-6
        return self._product(inputs * (1 / size), None) * size + self.bias

    def _product(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        arguments, shape = [inputs, self.weight, self.scale, None, bias], [*inputs.shape[:-1], len(self.scale)]
        name = "com.microsoft::DynamicQuantizeMatMul"
        return torch.onnx.ops.symbolic(name, arguments, dtype=torch.float32, shape=shape, version=1)


def rotate_and_round(layers: nn.ModuleList) -> None:
    for number, layer in enumerate(layers):
        for name, linear in list(layer.named_modules()):
            if isinstance(linear, nn.Linear):
                # In an MLP's wide half, a few tokens are a thousand times the rest.
                by_token = number < DELICATE_LAYERS or linear.in_features > linear.out_features
                layer.set_submodule(name, RotatedLinear(linear, by_token=by_token))


def _rotated(rows: Tensor) -> Tensor:
    return torch.matmul(rows.reshape(-1, BLOCK), _ROTATION).reshape(rows.shape)
