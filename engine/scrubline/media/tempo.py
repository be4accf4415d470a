"""Sound played faster or slower, at its own pitch."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np

from scrubline.media.audio import AUDIO_RATE


def at_speed(sound: Iterable[bytes], speed: float) -> Iterator[bytes]:
    """Both what goes in and what comes out are as `read_audio` gives them."""
    if speed == 1:
        yield from sound
        return
    # Beyond a factor of two, one atempo filter refuses or skips sound, so several share the work.
    stages = math.ceil(abs(math.log2(speed)))
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="s16", sample_rate=AUDIO_RATE, layout="stereo", time_base=Fraction(1, AUDIO_RATE))
    filters = [graph.add("atempo", str(speed ** (1 / stages))) for _ in range(stages)]
    graph.link_nodes(source, *filters, graph.add("abuffersink")).configure()
    for data in sound:
        frame = av.AudioFrame.from_ndarray(np.frombuffer(data, np.int16)[None], "s16", "stereo")
        frame.sample_rate = AUDIO_RATE
        graph.push(frame)
        yield from _ready(graph)
    graph.push(None)
    yield from _ready(graph)


def _ready(graph: av.filter.Graph) -> Iterator[bytes]:
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.pull().to_ndarray().tobytes()
