"""The commands that fetch, train and measure models. Each imports its own heavy libraries."""

from __future__ import annotations

from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from scrubline.cli.terminal import ProgressLine, tell
from scrubline.domain.errors import ModelError
from scrubline.jobs.writing import private_cache
from scrubline.models.fetch import fetch_models
from scrubline.models.large import has_capable_gpu
from scrubline.models.packs import models_folder
from scrubline.models.profiles import fetch_profile

if TYPE_CHECKING:
    from scrubline.learning.starter import StarterRecipe


def fetch(options: Namespace) -> None:
    if options.only and not options.full:
        raise ModelError("--only chooses among the models of --full")
    fetch_models(ProgressLine())
    if options.full:
        fitting = "workstation" if has_capable_gpu() else "small"
        fetch_profile(fitting if options.full == "auto" else options.full, ProgressLine(), options.only or ())
    tell(f"The models are ready in {models_folder()}")


def train_planner(options: Namespace) -> None:
    out = training_folder(options)
    from scrubline.learning import planner

    planner.train_planner(out, ProgressLine(), options.steps or planner.STEPS, further=options.further)


def train_text_encoder(options: Namespace) -> None:
    out = training_folder(options)
    from scrubline.learning import text_encoder

    text_encoder.train_text_encoder(out, ProgressLine(), options.steps or text_encoder.STEPS)


def train_starter(options: Namespace) -> None:
    out = training_folder(options)
    print(_starter(options).train(out))


def evaluate_starter(options: Namespace) -> None:
    require_torch()
    from scrubline.learning.starter_eval import StarterEvaluation

    print(StarterEvaluation(_starter(options)).run(options.out and training_folder(options)))


def _starter(options: Namespace) -> StarterRecipe:
    from scrubline.learning.starter import StarterRecipe

    cache = private_cache("starter")
    return StarterRecipe(options.data, cache, ProgressLine(), 60 * options.minutes)


def training_folder(options: Namespace) -> Path:
    require_torch()
    options.out.mkdir(parents=True, exist_ok=True)
    return Path(options.out)


def require_torch() -> None:
    if not find_spec("torch"):
        raise ModelError("this build has no torch, so it cannot train; install Scrubline with pip for that")
