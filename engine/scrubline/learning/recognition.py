"""Learning what a procedure's frames look like, so that other footage is never given its phases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans

from scrubline.models.algebra import Floats, unit
from scrubline.models.frames import Features
from scrubline.models.heads import Recogniser

PROTOTYPES = 32
LEAST_FRAMES = 10
"""A prototype is the mean of at least this many frames, so that none stands for one picture of one patient."""
LEAST_COSINE = 0.87


def fit_prototypes(samples: Sequence[Features]) -> Floats:
    pooled = unit(np.vstack([own.pooled for own in samples]))
    count = min(PROTOTYPES, len(np.unique(pooled, axis=0)) // (2 * LEAST_FRAMES)) or 1
    clusters = KMeans(count, n_init=1, random_state=0).fit(pooled)
    sizes = np.bincount(clusters.labels_, minlength=count)
    return unit(clusters.cluster_centers_[sizes >= min(LEAST_FRAMES, sizes.max())])


def fit_recogniser(samples: Sequence[Features], base: Recogniser | None) -> Recogniser:
    """From frames of each case. Where the cases differ much from each other, it accepts more."""
    halves = samples[::2], samples[1::2] or samples
    across = [
        Recogniser(fit_prototypes(fitted), -1).recognise(Features.join(tried))[1]
        for fitted, tried in (halves, halves[::-1])
    ]
    least = min(LEAST_COSINE, float(np.quantile(np.concatenate(across), 0.1)))
    if not base:
        return Recogniser(fit_prototypes(samples), least)
    both = replace(base, prototypes=np.vstack([base.prototypes, fit_prototypes(samples)]))
    vetoed = (both.recognise(Features.join(samples))[1] == 0).mean() > 0.2
    return Recogniser(both.prototypes, least) if vetoed else both
