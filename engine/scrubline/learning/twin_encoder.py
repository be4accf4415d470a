"""`scrubline train twin-encoder`: contrastive training of the text encoder on twins (docs/search-models.md)."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from scrubline.domain.errors import ModelError
from scrubline.domain.material import Material
from scrubline.jobs.progress import Progress, Report
from scrubline.learning.loop import fingerprint, precision, train
from scrubline.learning.twin_batches import Lessons, Recipe
from scrubline.learning.twin_network import TwinNetwork
from scrubline.models.fetch import WEIGHTS, write_pack
from scrubline.models.packs import MANIFEST, Manifest, ModelPack, sha256
from scrubline.models.text import plain

LEAST_STEPS = 250
STEPS_PER_QUERY = 2
LEARNING_RATE = 5e-4
TEMPERATURE = 0.07
PHRASES_PER_STEP = 12
KEEPING_WEIGHT = 10


def train_twin_encoder(
    report: Report, material: Material, base: ModelPack | Path, out: Path, steps: int | None = None
) -> None:
    """Writes a text model pack to `out`. Called again after a stop, it carries on from a checkpoint beside `out`."""
    if out.exists() and not (out / MANIFEST).is_file() and (out.is_file() or any(out.iterdir())):
        raise ModelError(f"{out} is in use, and is not a model pack")
    report(Progress("Loading the text model"))
    network = TwinNetwork(base)
    manifest, lessons = _manifest(base), Lessons(report, material)
    out.parent.mkdir(parents=True, exist_ok=True)
    cases = (fingerprint(one.case.id, one.procedure, one.twins) for one in material.cases.values())
    made_from = fingerprint(sha256(network.folder / WEIGHTS), material.examples, *cases)
    fit(report, network, lessons, Recipe(), steps, 0, out.with_name(f"{out.name}.checkpoint"), made_from)
    report(Progress("Saving the text model"))
    from scrubline.models.convert import write_text  # The exporter takes seconds to import.

    write_pack(out, manifest, lambda folder: write_text(network.encoder.cpu(), network.folder, folder))


def fit(
    report: Report,
    network: TwinNetwork,
    lessons: Lessons,
    recipe: Recipe,
    steps: int | None,
    seed: int,
    checkpoint: Path | None = None,
    made_from: str = "",
) -> None:
    def loss_at(step: int, rng: random.Random) -> Tensor:
        batch = lessons.batch(recipe, rng)
        words, labels = zip(*rng.sample(lessons.phrases, PHRASES_PER_STEP), strict=True)
        seen = dict.fromkeys(piece.text for twin in batch.real for piece in twin if piece.text == piece.entry.text)
        phrases = [plain(text) for text in (*words, *labels, *seen)]
        now, before = network([*batch.imagined, *batch.real, *phrases])
        imagined, real, said = torch.split(now, [len(batch.imagined), len(batch.real), len(phrases)])
        with precision(fast=False):
            loss = twin_loss(imagined, real, batch.positives, batch.negatives)
            if network.grounds:
                # Search's thresholds are tuned to where the base puts words and labels, so they stay there.
                return loss + KEEPING_WEIGHT * (1 - torch.cosine_similarity(said, before[-len(phrases) :])).mean()
            others = [[n for n, other in enumerate(labels) if other != label] for label in labels]
            return loss + twin_loss(said[: len(words)], said[len(words) :], range(len(words)), others)

    settings = fingerprint(made_from, recipe, network.grounds, TEMPERATURE, KEEPING_WEIGHT)
    steps = steps or max(LEAST_STEPS, STEPS_PER_QUERY * len(lessons.labelled))
    train(network, loss_at, steps, LEARNING_RATE, checkpoint, report, seed=seed, made_from=settings)


def twin_loss(imagined: Tensor, real: Tensor, positives: Sequence[int], negatives: Sequence[Sequence[int]]) -> Tensor:
    """Equation 2 on unit vectors, as a mean. Each imagined twin has one row of `real` for it and some against it."""
    logits = imagined @ real.T / TEMPERATURE
    counted = torch.zeros(logits.shape, dtype=torch.bool)
    for row, (right, wrong) in enumerate(zip(positives, negatives, strict=True)):
        counted[row, [right, *wrong]] = True
    logits = logits.masked_fill(~counted.to(logits.device), -torch.inf)
    return torch.nn.functional.cross_entropy(logits, torch.tensor(positives, device=logits.device))


def _manifest(base: ModelPack | Path) -> Manifest:
    folder = base.folder if isinstance(base, ModelPack) else base
    if (folder / MANIFEST).is_file():
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes()).model_copy(update={"recipe": ""})
    card = folder / "README.md"
    stated = card.is_file() and re.search(r"^license: *(\S+)", card.read_text("utf-8", "replace"), re.MULTILINE)
    return Manifest(source=folder.resolve().name, licence=stated[1] if stated else "not stated by the base", sha256={})
