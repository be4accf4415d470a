"""A procedure's small heads on the frame encoder's features, and their file."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

from scrubline.domain.errors import ModelError
from scrubline.domain.spans import Entry
from scrubline.models.frames import REGION_SCALE, Features

Floats = NDArray[np.floating]

IN_VIEW = 0.87
"""The least cosine between a frame of the procedure and the nearest prototype."""
TOP_REGIONS = 2
INSTRUMENT_WEIGHT = 20
"""How much louder an instrument's presence speaks to the phase head than one standardised feature."""


@dataclass(frozen=True)
class Heads:
    """Each matrix is linear with its bias in the last row."""

    name: str
    feature_keys: list[str]
    credit: str
    licence: str
    phases: list[str]
    instruments: list[str]
    triplets: list[str]
    """As `subject/action/object`."""

    prototypes: Floats
    """(prototypes, width) unit vectors: what the procedure's frames look like."""
    like: Floats
    unlike: Floats
    """(prompts, width) unit vectors from the encoder's text tower."""
    instrument: Floats
    """(width + 1, instruments), applied to every region."""
    phase: Floats
    phase_centred: Floats
    """(2 * width + instruments + 1, phases), for appearance as it is, and less the case's mean."""
    confusion: Floats
    """(true phase, predicted phase) on left-out videos."""
    first: Floats
    last: Floats
    transitions: Floats
    log_seconds_mean: Floats
    log_seconds_deviation: Floats
    triplet: Floats
    """(width + 1, triplets), applied to the instrument's own regions."""
    triplet_prior: Floats
    """(phases, triplets) log-probabilities given the phase and the triplet's instrument."""

    @property
    def entries(self) -> list[Entry]:
        return [Entry.parse(triplet) for triplet in self.triplets]

    def require(self, feature_key: str) -> None:
        if feature_key not in self.feature_keys:
            raise ModelError(f"the {self.name} model was trained on other frame features than {feature_key}")

    def recognise(self, features: Features) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Whether each frame could be of the procedure, and whether it is typical of it."""
        pooled = unit(features.pooled.astype(np.float32))
        in_view = (pooled @ self.prototypes.T).max(1) >= IN_VIEW
        return in_view, in_view & ((pooled @ self.like.T).max(1) > (pooled @ self.unlike.T).max(1))

    def save(self, path: Path) -> None:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {k: np.ascontiguousarray(v, np.float32) for k, v in values.items() if isinstance(v, np.ndarray)}
        save_file(arrays, path, {"manifest": json.dumps({k: v for k, v in values.items() if k not in arrays})})

    @staticmethod
    def load(path: Path) -> Heads:
        file: Any
        with safe_open(path, "numpy") as file:
            return Heads(
                **json.loads(file.metadata()["manifest"]), **{k: file.get_tensor(k) for k in file.offset_keys()}
            )


@dataclass(frozen=True)
class Sightings:
    """What the instrument head makes of some frames: all that the later heads need of the region vectors."""

    presence: Floats
    """(frames, instruments) probabilities."""
    heat: Floats
    """(frames, regions, instruments) logits."""
    close_ups: Floats
    """(frames, instruments, width): the regions where each instrument is, averaged."""
    appearance: Floats
    """(frames, 2 * width): the pooled vector and the mean region."""


def sight(instrument: Floats, features: Features) -> Sightings:
    regions = features.regions.astype(np.float32) / REGION_SCALE
    heat = linear(instrument, regions)
    presence = 1 / (1 + np.exp(-np.sort(heat, axis=1)[:, -TOP_REGIONS:].mean(1)))
    close_ups = softmax(heat.transpose(0, 2, 1) / 2) @ regions
    return Sightings(presence, heat, close_ups, np.hstack([features.pooled, regions.mean(1)]))


def phase_inputs(appearance: Floats, presence: Floats) -> Floats:
    return np.hstack([appearance, INSTRUMENT_WEIGHT * presence])


def linear(matrix: Floats, inputs: Floats) -> Floats:
    rows: Floats = inputs.reshape(-1, inputs.shape[-1]) @ matrix[:-1] + matrix[-1]
    return rows.reshape(*inputs.shape[:-1], -1)


def softmax(logits: Floats) -> Floats:
    weights: Floats = np.exp(logits - logits.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / lengths
