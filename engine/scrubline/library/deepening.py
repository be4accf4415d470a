"""The full pass over a case, and the trial by which its models earn trust (docs/full-twins.md)."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from pydantic import TypeAdapter

from scrubline.analysis import ANALYSIS, FULL
from scrubline.analysis.deep.following import enriched, found_spans
from scrubline.analysis.deep.job import Order, capable, look_closely
from scrubline.analysis.deep.shots import Shot
from scrubline.domain.captions import counted
from scrubline.domain.errors import FormatError, LibraryError, ModelError
from scrubline.domain.intervals import SECOND, Range, clock, overlap, subtract
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Layer, Origin, OriginKind, Track, entry_name, spans_of
from scrubline.formats.cholect50 import labelled_pictures
from scrubline.formats.data_sets import data_set
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.worker import Worker, run_apart
from scrubline.jobs.writing import whole_file
from scrubline.learning.deep_trial import FEWEST_FRAMES, LabelledFrame, Trial, try_models
from scrubline.library.core import AnyPath, CaseRef, LibraryCore
from scrubline.library.timeline import Timeline
from scrubline.models.packs import ModelPack, Role, open_pack
from scrubline.models.profiles import installed
from scrubline.models.runtime import may_have_cuda
from scrubline.store.cases import Edit

TRIAL_FRAMES = 200
_LABEL_STEP_US = 10 * SECOND
_ON_TRIAL = (Role.DETECTOR, Role.VLM)
_VERDICTS = TypeAdapter(dict[str, dict[str, bool]])
"""By procedure, then by the hash of a pack."""


@dataclass(frozen=True)
class Deepened:
    frames: int
    sightings: int
    untrusted: tuple[str, ...]
    """The installed models that were left out, because they have not passed for this procedure."""

    @property
    def text(self) -> str:
        found = f"{counted(self.sightings, 'sighting')} in {counted(self.frames, 'frame')}."
        return found if self.sightings else "nothing was found."


class Deepening(LibraryCore):
    def deepens_by_default(self, case: CaseRef) -> bool:
        """Whether the full pass should follow the fast one: its packs are installed, and there is a capable GPU."""
        if not may_have_cuda():
            return False
        with suppress(ModelError), closing(Worker()) as worker:
            self._means(self.timeline(case))
            return worker.run(capable, ignore_progress, None)
        return False

    def deepen(
        self,
        case: CaseRef,
        times: Range | None = None,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> Deepened:
        """Blocks until done. Setting `cancel` raises `Cancelled`, and the next run resumes. It is one step to undo."""
        case = self._with_video(case)
        start, end = times or (0, case.video_us)
        if not 0 <= start < min(end, case.video_us):
            raise LibraryError(f"a clip must start before it ends, and within the video's {clock(case.video_us)}")
        times = start, min(end, case.video_us)
        timeline = self.timeline(case)
        packs, by_head = self._means(timeline)
        stretches = _stretches(timeline.layers, times, by_head)
        order = Order(case, timeline.procedure, stretches, packs, by_head, self._feature_cache)
        shots = run_apart(look_closely, report, cancel, order)
        with self._changing:
            now = self.case(case)
            if (now.procedure, now.parts) != (case.procedure, case.parts):
                raise LibraryError("the case's procedure or video changed meanwhile; start again")
            before = self._store.layers(now.id)
            layers = _enrich(before, shots, times) if by_head else _add(before, shots, times, stretches, packs)
            if layers != before:
                self._store.commit("Full twins", [Edit(now, layers)])
        spans = spans_of((one for one in layers if one.source in (ANALYSIS, FULL)), Track.ACTIONS)
        sightings = sum(start <= one.start_us < end for span in spans for one in span.sightings if one.outline)
        return Deepened(
            len(shots), sightings, tuple(one.source for one in installed().values() if one not in packs.values())
        )

    def try_twins(
        self, data: AnyPath, frames: int = TRIAL_FRAMES, report: Report = ignore_progress
    ) -> tuple[Procedure, Trial]:
        """`data` is a folder laid out as CholecT50, or a procedure with labelled cases here. The verdicts are kept."""
        if not (packs := installed()):
            raise ModelError("none of the large models is installed; run `scrubline models fetch --full`")
        if Path(data).is_dir():
            procedure = find_procedure(data_set("cholect50").procedure, self.packs())
            labelled = [LabelledFrame(*pair) for pair in labelled_pictures(Path(data))]
        else:
            procedure = find_procedure(str(data), self.packs())
            if not self._filed_under(procedure.name):
                raise FormatError(f"{data} is neither a folder nor the procedure of a case in this library")
            labelled = list(self._labelled_frames(procedure))
        if (count := min(frames, len(labelled))) < FEWEST_FRAMES:
            raise LibraryError(f"a trial takes at least {FEWEST_FRAMES} frames with labelled actions, not {count}")
        chosen = [labelled[(2 * number + 1) * len(labelled) // (2 * count)] for number in range(count)]
        trial = run_apart(try_models, report, None, chosen, procedure, packs)
        with self._changing, whole_file(self._verdicts_path, LibraryError) as file:
            verdicts = self._verdicts()
            verdicts.setdefault(procedure.name, {}).update({packs[r].key: own for r, own in trial.verdicts.items()})
            file.write_bytes(_VERDICTS.dump_json(verdicts, indent=1))
        return procedure, trial

    def _means(self, timeline: Timeline) -> tuple[dict[Role, ModelPack], bool]:
        """The packs that may be used on the case, and whether a trained head has found its actions."""
        open_pack(Role.MASKS)
        procedure, passed = timeline.procedure, self._verdicts().get(timeline.procedure.name, {})
        packs = {role: pack for role, pack in installed().items() if role not in _ON_TRIAL or passed.get(pack.key)}
        by_head = bool(procedure.heads) and any(map(_is_heads, timeline.stored))
        if not by_head and Role.DETECTOR not in packs and procedure.instruments and not procedure.roles:
            raise ModelError(
                f"nothing can find the instruments of {procedure.name} in this case: that takes an analysis by a"
                " trained model, or a detector that has passed `scrubline eval twins`"
            )
        return packs, by_head

    @property
    def _verdicts_path(self) -> Path:
        return self.folder / "trust.json"

    def _verdicts(self) -> dict[str, dict[str, bool]]:
        with suppress(OSError, ValueError):
            return _VERDICTS.validate_json(self._verdicts_path.read_bytes())
        return {}

    def _labelled_frames(self, procedure: Procedure) -> Iterator[LabelledFrame]:
        """Without boxes, since a span's box is of one frame, and which is not known."""
        for case in self._filed_under(procedure.name):
            labels = (layer for layer in self.timeline(case).layers if layer.origin.kind != OriginKind.MODEL)
            spans = spans_of(labels, Track.ACTIONS)
            for time_us in range(_LABEL_STEP_US // 2, case.video_us, _LABEL_STEP_US):
                if going := [span.entry.folded() for span in spans if span.start_us <= time_us < span.end_us]:
                    yield LabelledFrame((case, time_us), tuple((entry, None) for entry in going))


def _is_heads(layer: Layer) -> bool:
    return (layer.track, layer.source) == (Track.ACTIONS, ANALYSIS)


def _stretches(shown: Sequence[Layer], times: Range, by_head: bool) -> tuple[Range, ...]:
    """Where a result would show: in the head's spans, cut at their edges; else wherever no other source speaks."""
    if not by_head:
        others = (one for one in shown if one.track == Track.ACTIONS and one.source != FULL and not one.only)
        return tuple(subtract(times, (piece for layer in others for piece in layer.covered)))
    ranges = [span.range for span in spans_of(filter(_is_heads, shown)) if overlap(span.range, times)]
    edges = sorted({min(times[1], max(times[0], edge)) for own in ranges for edge in own})
    gaps = set(subtract(times, ranges))
    return tuple(piece for piece in pairwise(edges) if piece not in gaps)


def _enrich(layers: Sequence[Layer], shots: Sequence[Shot], times: Range) -> list[Layer]:
    return [
        replace(one, spans=tuple(enriched(span, shots, times) for span in one.spans)) if _is_heads(one) else one
        for one in layers
    ]


def _add(
    layers: Sequence[Layer], shots: Sequence[Shot], times: Range, seen: Sequence[Range], packs: Mapping[Role, ModelPack]
) -> list[Layer]:
    """The new layer comes first, so that every other source has the last word."""
    finder = packs.get(Role.DETECTOR) or open_pack(Role.PEOPLE)
    origin = Origin(OriginKind.MODEL, ", ".join(pack.source for pack in (finder, packs.get(Role.VLM)) if pack))
    spans = found_spans(shots, origin)
    kept = [Layer(Track.ACTIONS, origin, tuple(seen), tuple(spans), FULL)]
    if Role.VLM not in packs:  # Nothing could have named an action, so the layers are silent on all but what was seen.
        kept = [
            replace(kept[0], spans=tuple(span for span in spans if span.entry == entry), only=entry_name(entry))
            for entry in dict.fromkeys(span.entry for span in spans)
        ]
    for layer in layers:
        if layer.source == FULL:
            left = tuple(span.cut(piece) for span in layer.spans for piece in subtract(span.range, [times]))
            still = tuple(piece for whole in layer.covered for piece in subtract(whole, [times]))
            layer = replace(layer, covered=still, spans=left)
        kept.append(layer)
    return [layer for layer in kept if layer.covered or layer.source != FULL]
