"""Training DATR: the dual encoder first, and then fusion and the cross-encoder on its hard negatives."""

from __future__ import annotations

import random
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save
from torch import Tensor
from torch.nn import functional

from scrubline.domain.errors import LibraryError
from scrubline.domain.material import Material
from scrubline.jobs.progress import Report
from scrubline.jobs.writing import whole_file
from scrubline.learning.loop import device, fingerprint, precision, tensor, train
from scrubline.learning.reranker_data import Lesson, Lessons, prepare
from scrubline.models.fetch import write_pack
from scrubline.models.packs import Manifest, ModelPack
from scrubline.models.reranker import (
    AROUND,
    CONFIG,
    FRAMES,
    WEIGHTS,
    Config,
    Frames,
    Fusion,
    Operations,
    Reranker,
    shares_of,
)
from scrubline.search.ranking import MOST_HITS

CASES, PAIRS, BYSTANDERS = 3, 16, 4
"""A batch of stage I has this many cases, each with this many queries, and some shots that answer none of them."""
CONVERSATIONS, NEGATIVES = 48, 23
EPOCHS, LEAST_STEPS, MOST_STEPS = 16, 100, 5000
STAGE_TWO_STEPS = 2
"""For each step of stage I. They cost a fifth as much."""
LEARNING_RATES = 2e-3, 6e-3
DROPOUTS = 0.1, 0.3
"""Of each stage. What is dropped is parts of the questions' vectors."""
BLIND = 0.3
"""How often a case is shown without its picture, so that cases which have none can be read."""
LABELLED = 3
"""A person's query is drawn this many times as often as a draft."""

TORCH = Operations(
    functional.linear,
    lambda table, rows: functional.embedding(rows, table),
    lambda parts, axis: torch.cat(list(parts), axis),
    lambda x: functional.layer_norm(x, x.shape[-1:]),
    functional.relu,
    lambda x: x.softmax(-1),
)
_STAGE_TWO = ("turn", "fusion", "cross", "trust")


def train_reranker(
    report: Report, material: Material, text: ModelPack, features: Path, out: Path, steps: int | None = None
) -> None:
    """Writes a model pack to `out`. A run that was stopped carries on if it is given the same material."""
    lessons = prepare(report, material, text, features)
    run = fingerprint(lessons.config, steps, material.examples, [one.shots for one in lessons.boards.values()])[:16]
    work = out.with_name(f"{out.name}.training")
    work.mkdir(parents=True, exist_ok=True)
    if not (first := work / f"{run}.safetensors").exists():
        weights = fit_stage_one(report, lessons, steps, checkpoint=work / f"{run}-1.pt").weights
        with whole_file(first) as partial:
            partial.write_bytes(save(dict(weights)))
    model = fit_stage_two(report, lessons, Reranker(lessons.config, load_file(first)), steps, work / f"{run}-2.pt")

    def build(folder: Path) -> int:
        (folder / WEIGHTS).write_bytes(save(dict(model.weights)))
        (folder / CONFIG).write_text(model.config.model_dump_json(indent=2), "utf-8")
        return model.config.width

    write_pack(out, Manifest(source="DATR", licence="as its training data", sha256={}), build)
    shutil.rmtree(work)


def contrastive_loss(logits: Tensor, also_right: Tensor, both_ways: bool = True) -> Tensor:
    """(14) to (16). `logits` is (queries, moments), with query n's answer in column n and any bystanders last."""
    count = len(logits)
    own = torch.eye(*logits.shape, dtype=torch.bool, device=logits.device)
    logits, answers = logits.masked_fill(also_right & ~own, -torch.inf), torch.arange(count, device=logits.device)
    to_video = functional.cross_entropy(logits, answers)
    return (to_video + functional.cross_entropy(logits[:, :count].T, answers)) / 2 if both_ways else to_video


def ranking_loss(logits: Tensor, padding: Tensor) -> Tensor:
    """`logits` is (conversations, candidates), with the answer first."""
    return -logits.masked_fill(padding, -torch.inf).log_softmax(1)[:, 0].mean()


def fit_stage_one(
    report: Report,
    lessons: Lessons,
    steps: int | None,
    checkpoint: Path | None = None,
    seed: int = 0,
    both_ways: bool = True,
) -> Reranker:
    if not lessons.all:
        raise LibraryError("no query has an answer that the reranker could learn from")
    pool, by_case = _pool(lessons), defaultdict(list)
    for lesson in pool:
        by_case[lesson.case_id].append(lesson)

    def loss(model: Reranker, chance: random.Random) -> Tensor:
        batch: list[Lesson] = []
        places, bystanders = [], []
        for case_id in dict.fromkeys(lesson.case_id for lesson in chance.choices(pool, k=CASES)):
            batch += (own := chance.sample(by_case[case_id], min(PAIRS, len(by_case[case_id]))))
            places += [(case_id, chance.choice(lesson.best)) for lesson in own]
            bystanders += [(case_id, n) for n in chance.choices(range(len(own[0].right)), k=BYSTANDERS)]
        places += bystanders
        titles = [lessons.boards[case_id].shots[n].title for case_id, n in places]
        # The same thing in another case may well answer the same words.
        also_right = [
            [
                bool(lesson.right[n]) if case_id == lesson.case_id else title == asked != ""
                for (case_id, n), title in zip(places, titles, strict=True)
            ]
            for lesson, asked in zip(batch, titles, strict=False)
        ]
        cosines = _questions(model, lessons, batch, DROPOUTS[0]) @ _encode(model, lessons, places, chance).T
        sharpness = model.weights["sharpness"].exp().clamp(max=100)  # 1 / temperature
        return contrastive_loss(cosines * sharpness, tensor(also_right), both_ways)

    weights = _initial(lessons.config, lessons, seed)
    trained = [name for name in weights if not name.startswith(_STAGE_TWO)]
    return _fit(
        report, lessons.config, weights, trained, loss, _steps(lessons, steps), LEARNING_RATES[0], checkpoint, seed
    )


def fit_stage_two(
    report: Report,
    lessons: Lessons,
    first: Reranker,
    steps: int | None,
    checkpoint: Path | None = None,
    seed: int = 0,
    fusion: Fusion = Fusion.FULL,
) -> Reranker:
    """Stage I stays as it is, so its vectors and hard negatives are found once."""
    shots = {id_: first.moments(lessons.frames(id_, board.shots)) for id_, board in lessons.boards.items()}
    hard = {}
    for lesson in lessons.all:
        cosines = shots[lesson.case_id] @ first.question(lessons.embed([" ".join(lesson.example.turns)]))[0]
        hard[id(lesson)] = [int(n) for n in np.argsort(-cosines)[:MOST_HITS] if not lesson.right[n]]
    pool = _pool(lessons)

    def loss(model: Reranker, chance: random.Random) -> Tensor:
        batch = chance.choices(pool, k=CONVERSATIONS)
        longest = max(len(lesson.example.turns) for lesson in batch)
        candidates, padding, turns = [], [], []
        for lesson in batch:
            wrong, said = hard[id(lesson)], lesson.example.turns
            hardest, rest = wrong[: NEGATIVES // 2], wrong[NEGATIVES // 2 :]
            drawn = [*lesson.refused, *hardest, *chance.sample(rest, min(NEGATIVES, len(rest)))][:NEGATIVES]
            missing = NEGATIVES - len(drawn)
            candidates.append(shots[lesson.case_id][[chance.choice(lesson.best), *drawn, *[0] * missing]])
            padding.append([False] * (1 + len(drawn)) + [True] * missing)
            turns.append(lessons.embed([*said[:1] * (longest - len(said)), *said]))
        moments = tensor(candidates)
        questions = _questions(model, lessons, batch, DROPOUTS[1])
        shares = tensor([shares_of(len(lesson.example.turns), longest) for lesson in batch]).float()
        fused = model.fuse(functional.dropout(tensor(turns), DROPOUTS[1]), shares)
        logits = model.score(fused, moments, (moments @ questions[..., None])[..., 0])
        return ranking_loss(logits, tensor(padding))

    config = lessons.config.model_copy(update={"fusion": fusion})
    weights = _initial(config, lessons, seed)
    trained = [name for name in weights if name.startswith(_STAGE_TWO)]
    weights |= {name: torch.tensor(own) for name, own in first.weights.items() if name not in trained}
    weights |= {name: weights[name.replace("turn", "adapter")].clone() for name in trained if name.startswith("turn")}
    steps = STAGE_TWO_STEPS * _steps(lessons, steps)
    return _fit(report, config, weights, trained, loss, steps, LEARNING_RATES[1], checkpoint, seed)


def _fit(
    report: Report,
    config: Config,
    weights: dict[str, Tensor],
    trained: Sequence[str],
    loss: Callable[[Reranker, random.Random], Tensor],
    steps: int,
    learning_rate: float,
    checkpoint: Path | None,
    seed: int,
) -> Reranker:
    parameters = torch.nn.ParameterDict(
        {name: torch.nn.Parameter(own, name in trained) for name, own in weights.items()}
    )
    model = Reranker(config, dict(parameters.to(device()).items()), TORCH)

    def loss_at(step: int, chance: random.Random) -> Tensor:
        with precision(fast=False):  # Casting costs more than it saves on matrices this small.
            return loss(model, chance)

    train(parameters, loss_at, steps, learning_rate, checkpoint, report, seed=seed)
    return Reranker(config, {name: own.detach().cpu().contiguous().numpy() for name, own in parameters.items()})


def _initial(config: Config, lessons: Lessons, seed: int) -> dict[str, Tensor]:
    """Untrained, stage I compares a question with a moment's title, and its convolutions average."""
    torch.manual_seed(seed)
    weights, eye = {}, torch.eye(config.width)
    for name, shape in config.shapes().items():
        quiet = name.endswith("_out") or name.startswith(("mix", "within", "positions"))
        spread = 0 if len(shape) == 1 else 1 if shape[1] == config.text_width else shape[1] ** -0.5
        weights[name] = torch.randn(shape) * spread * (0.1 if quiet else 1)
    for n in range(config.layers):
        weights[f"conv{n}"] = torch.cat([0 * eye, eye, eye], 1) / 2
    texts = {text for board in lessons.boards.values() for text in board.texts}
    known = torch.tensor(lessons.embed(sorted(texts.union(*(one.example.turns for one in lessons.all)))))
    weights["words"] = torch.linalg.eigh(known.T @ known).eigenvectors.T[-config.width :] * config.width**0.5
    weights["before"] *= FRAMES / AROUND / 4
    weights["after"] *= FRAMES / AROUND / 4
    return weights | {"sharpness": torch.tensor([1 / 0.07]).log(), "trust": torch.tensor([5.0, 5.0])}


def _encode(model: Reranker, lessons: Lessons, places: Sequence[tuple[str, int]], chance: random.Random) -> Tensor:
    """The shots of several cases in one pass, in the order of `places`."""
    parts, order, texts, looks = [], [], 0, 0
    for case_id in dict.fromkeys(case_id for case_id, _ in places):
        order += (own := [row for row, place in enumerate(places) if place[0] == case_id])
        one = lessons.frames(case_id, [lessons.boards[case_id].shots[places[row][1]] for row in own])
        pictures = np.broadcast_to(one.looks, (len(one.looks), lessons.config.frames_width or 1))
        seen = one.seen * (chance.random() > BLIND) + looks
        parts.append(Frames(one.texts, pictures, one.titles + texts, one.words + texts, seen, one.places))
        texts, looks = texts + len(one.texts), looks + len(one.looks)
    frames = Frames(*(tensor(np.concatenate(field)) for field in zip(*parts, strict=True)))
    vectors: Tensor = model.moments(frames)[tensor(np.argsort(order))]
    return vectors


def _pool(lessons: Lessons) -> list[Lesson]:
    return [lesson for lesson in lessons.all for _ in range(1 if lesson.example.drafted else LABELLED)]


def _steps(lessons: Lessons, steps: int | None) -> int:
    return steps or min(MOST_STEPS, max(LEAST_STEPS, EPOCHS * len(lessons.all) // (CASES * PAIRS)))


def _questions(model: Reranker, lessons: Lessons, batch: Sequence[Lesson], dropout: float) -> Tensor:
    joined = lessons.embed([" ".join(lesson.example.turns) for lesson in batch])
    vectors: Tensor = model.question(functional.dropout(tensor(joined), dropout))
    return vectors
