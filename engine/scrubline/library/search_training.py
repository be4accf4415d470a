"""Training search's two models, each in a worker of its own, and keeping what is finished for a run that resumes."""

from __future__ import annotations

import hashlib
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from scrubline.domain.errors import ModelError
from scrubline.domain.improvement import Share
from scrubline.domain.material import Material
from scrubline.jobs.progress import Progress, Report
from scrubline.jobs.worker import run_apart
from scrubline.learning import jobs
from scrubline.library.holding_out import share_among
from scrubline.models.packs import ModelPack, read_pack


@dataclass(frozen=True)
class Training:
    material: Material
    base: ModelPack | Path
    steps: int | None
    features: Path
    folder: Path
    report: Report
    cancel: threading.Event | None

    @property
    def digest(self) -> str:
        """Drafts follow from the cases, and a case's name or tags teach nothing."""
        cases = [(key, one.procedure, one.twins, one.passages) for key, one in sorted(self.material.cases.items())]
        labelled = [one for one in self.material.examples if not one.drafted]
        return hashlib.sha256(ascii((cases, labelled, self.base, self.steps)).encode()).hexdigest()

    @property
    def shares(self) -> tuple[Share, Share]:
        """Labelled, and drafted."""
        drafts = [one for one in self.material.examples if one.drafted]
        return share_among([one for one in self.material.examples if not one.drafted]), share_among(drafts)

    def encoder(self) -> ModelPack:
        return self._pack("Text encoder", self.folder / "text", jobs.train_twin_encoder, self.base)

    def reranker(self, text: ModelPack) -> ModelPack:
        return self._pack("Reranker", self.folder / f"reranker-{text.key}", jobs.train_reranker, text, self.features)

    def _pack(self, title: str, out: Path, job: Callable[..., None], *start: object) -> ModelPack:
        def report(now: Progress) -> None:
            self.report(replace(now, stage=f"{title}: {now.stage[:1].lower()}{now.stage[1:]}"))

        with suppress(ModelError):
            return read_pack(out, verify=True)
        shutil.rmtree(out, ignore_errors=True)  # Checkpoints lie beside it.
        report(Progress("Starting"))
        run_apart(job, report, self.cancel, self.material, *start, out, self.steps)
        return read_pack(out, verify=True)
