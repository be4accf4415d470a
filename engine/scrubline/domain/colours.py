"""The colour of a label, which is the same in the window and on paper."""

from __future__ import annotations

import zlib

from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import fold

# Paul Tol's "light" scheme, made for labelled cells and distinct under the common kinds of colour blindness.
_LABEL_COLOURS = ("#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#dddddd", "#aaaa00")


def label_colour(label: str, procedure: Procedure) -> str:
    """The same in every case. A pack's labels take the colours in turn, so that neighbours differ."""
    name = fold(label)
    for known in (procedure.phases, procedure.steps):
        if name in known:
            return _LABEL_COLOURS[list(known).index(name) % len(_LABEL_COLOURS)]
    return _LABEL_COLOURS[zlib.crc32(name.encode(errors="replace")) % len(_LABEL_COLOURS)]
