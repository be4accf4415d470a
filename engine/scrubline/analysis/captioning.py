"""Dense captions from a model, for the stretches that the twin composer has captioned. It runs in a worker."""

from __future__ import annotations

import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from scrubline.analysis.sampling import DECODED_HEIGHT, picture_mask
from scrubline.domain.caption_check import CaptionCheck, wording
from scrubline.domain.captions import describe, sentence_case
from scrubline.domain.case import Case
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import Range
from scrubline.domain.procedure import Procedure
from scrubline.domain.twin import Twin
from scrubline.jobs.progress import Meter, Progress, Report
from scrubline.media.picture import bounding_box, crop
from scrubline.media.recording import Recording
from scrubline.models.packs import ModelPack
from scrubline.models.runtime import give_way, has_cuda

MOST_TOKENS = 48


def by_captioner(report: Report, case: Case, windows: Sequence[Range], pack: Path, cache: Path) -> list[str]:
    _begin(report)
    from scrubline.analysis.footage import Footage, descriptions, open_model

    return [
        first_sentence(one) for one in descriptions(open_model(pack), Footage.of(case, cache, report), windows, report)
    ]


def by_vlm(
    report: Report, case: Case, windows: Sequence[Range], pack: ModelPack, twins: Sequence[Twin], procedure: Procedure
) -> list[str]:
    """It is told what the twin holds, since by itself it knows little of surgery."""
    _begin(report)
    from scrubline.analysis.footage import spread
    from scrubline.models.vlm import Vlm

    vlm, check, box = Vlm(pack), CaptionCheck(twins, procedure), bounding_box(picture_mask(case.parts[0]))
    meter, texts = Meter(report, "Writing captions", len(windows)), []
    with Recording(case.videos) as recording:
        for window in windows:
            times = spread(window, 4 if has_cuda() else 1).tolist()
            pictures = [crop(recording.frame_at(time, DECODED_HEIGHT).pixels, box) for time in times]
            phases, entries = check.during(window)
            seen = " ".join(f"{sentence_case(describe(entry, procedure))}." for entry in dict.fromkeys(entries))
            prompt = wording()["prompt"].format(procedure=procedure.name or "procedure", phase=min(phases), seen=seen)
            texts.append(first_sentence(vlm.write(pictures, prompt, MOST_TOKENS)))
            meter.reach(len(texts))
    return texts


def first_sentence(text: str) -> str:
    """Empty if the model ran out of tokens before it ended one."""
    found = re.match(r".+?[.!?](?= |$)", " ".join(text.split()))
    return sentence_case(found[0]) if found else ""


def _begin(report: Report) -> None:
    give_way()
    if not find_spec("torch"):
        raise ModelError("this build has no torch, so its captions can only be composed from the twin")
    report(Progress("Loading the model"))
