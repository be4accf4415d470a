"""`scrubline train starter`: the heads that recognise a cholecystectomy with no set-up."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from scrubline.analysis.observations import observe
from scrubline.analysis.phases import find_phases
from scrubline.formats.procedure_pack import HEADS, read_pack
from scrubline.jobs.progress import Progress, Report
from scrubline.learning import starter_heads as fitting
from scrubline.learning.starter_data import FOOTAGE_STEP_US, DataReader, Video
from scrubline.models.frames import FrameEncoder, Precision
from scrubline.models.heads import Floats, Heads, sight
from scrubline.models.packs import Role, open_pack
from scrubline_resources import STARTER_PACK

LEAST_AGREEMENT = 0.95


class StarterRecipe:
    def __init__(self, data: Path, cache: Path, report: Report) -> None:
        self._paths, self._report = (data, cache), report
        self.procedure = read_pack(STARTER_PACK)
        self.settings = tomllib.loads((STARTER_PACK / "training.toml").read_text("utf-8"))
        self.key, reader = self._reader(Precision.INT8)
        self.data = reader.read(self.settings["empty"])

    def fit(self, like: Floats, unlike: Floats, left_out: Collection[str] = ()) -> Heads:
        videos = [video for video in self.data.videos if video.name not in left_out]
        # The data sets number an operation alike, so a video's timeline is left out with it.
        numbers = {_number(name) for name in left_out}
        timelines = [file for file in self.data.timelines if _number(file.case.name) not in numbers]
        phases, instruments = list(self.procedure.phases), self.settings["instruments"]

        instrument = fitting.fit_instruments(videos, instruments)
        phased = [video for video in videos if video.phases is not None]
        seen = [sight(instrument, video.features) for video in phased]
        plain, centred, confusion = fitting.fit_phases(seen, [v.phases for v in phased if v.phases is not None])
        entries, triplet_prior = fitting.fit_triplet_prior(timelines, phased, phases)
        return Heads(
            name=f"{self.procedure.name} starter",
            feature_keys=[self.key],
            credit=self.settings["credit"],
            licence=self.settings["licence"],
            phases=phases,
            instruments=instruments,
            triplets=[entry.notation for entry in entries],
            prototypes=fitting.fit_prototypes(videos),
            like=like,
            unlike=unlike,
            instrument=instrument,
            phase=plain,
            phase_centred=centred,
            confusion=confusion,
            triplet=fitting.fit_triplets(phased, seen, instruments, entries, triplet_prior),
            triplet_prior=triplet_prior,
            **vars(fitting.fit_phase_prior(timelines, phases)),
        )

    def prompts(self) -> tuple[Floats, Floats]:
        from scrubline.models.fetch import source_folder
        from scrubline.models.networks import embed_prompts

        like, unlike = self.settings["like"], self.settings["unlike"]
        vectors = embed_prompts(source_folder(Role.FRAMES), like + unlike)
        return vectors[: len(like)], vectors[len(like) :]

    def train(self, out: Path) -> str:
        """The heads also accept the float features of a GPU, if those give the same timeline for a whole video."""
        self._report(Progress("Fitting the heads"))
        heads = self.fit(*self.prompts())
        float_key, reader = self._reader(Precision.FLOAT)
        agreement = float(np.mean(_timeline(heads, self.data.videos[0]) == _timeline(heads, next(reader.footage()))))
        if agreement >= LEAST_AGREEMENT:
            heads = replace(heads, feature_keys=[self.key, float_key])
        heads.save(out / HEADS)
        return f"8-bit and float features agree on {agreement:.1%} of the phases and instruments of one video."

    def _reader(self, precision: Precision) -> tuple[str, DataReader]:
        data, cache = self._paths
        encoder = FrameEncoder(open_pack(Role.FRAMES), precision)
        return encoder.key, DataReader(data, self.procedure, encoder, cache, self._report)


def _timeline(heads: Heads, video: Video) -> Floats:
    seen = observe(heads, video.features)
    return np.column_stack([find_phases(heads, seen, FOOTAGE_STEP_US)[0], seen.presence.round()])


def _number(name: str) -> int:
    return int(re.findall(r"\d+", name)[-1])
