import numpy as np
import pytest
import torch

from scrubline.models.segmenter import Kind
from scrubline.models.temporal.asformer import WindowAttention
from scrubline.models.temporal.asmamba import BidirectionalMamba, selective_scan
from scrubline.models.temporal.network import TemporalNetwork


@pytest.mark.parametrize("steps", [1, 32, 77])
def test_the_chunked_scan_is_the_recurrence(steps):
    torch.manual_seed(0)
    inputs, log_decay = torch.randn(2, 3, steps, 4), -torch.rand(2, 3, steps, 1) / 5
    write, read = torch.randn(2, 2, 1, steps, 5)
    state, outputs = torch.zeros(2, 3, 5, 4), []
    for t in range(steps):
        state = log_decay[:, :, t, None].exp() * state + write[:, :, t, :, None] * inputs[:, :, t, None]
        outputs.append((read[:, :, t, :, None] * state).sum(2))
    assert torch.allclose(selective_scan(inputs, log_decay, write, read), torch.stack(outputs, 2), atol=1e-4)


def reach(mixer, step):
    states = torch.randn(1, 32, 30, requires_grad=True)
    mixer(states, states)[..., step].square().sum().backward()
    return np.flatnonzero(states.grad[0].abs().sum(0)).tolist()


def test_attention_sees_its_window_and_mamba_sees_both_ways():
    torch.manual_seed(0)
    assert reach(WindowAttention(32, 3), 10) == list(range(4, 20))
    assert reach(WindowAttention(32, 3), 29) == list(range(20, 30))
    assert reach(BidirectionalMamba(32, 0), 10) == list(range(30))


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind != Kind.PROBE])
@pytest.mark.parametrize("steps", [1, 50])
def test_each_network_gives_four_stages_for_any_length(kind, steps):
    logits = TemporalNetwork(kind, 12, 3)(torch.randn(steps, 12))
    assert logits.shape == (4, steps, 3)
    assert logits.isfinite().all()
