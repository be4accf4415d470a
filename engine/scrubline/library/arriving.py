"""Working out what an analysed case from another library would change here. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scrubline.analysis import ANALYSIS, FULL
from scrubline.domain.case import Analysis, Case
from scrubline.domain.errors import LibraryError
from scrubline.domain.procedure import find_procedure
from scrubline.domain.spans import Layer, Origin, OriginKind, resolve
from scrubline.library.intake import Intake, Outcome, Video, checked_name
from scrubline.library.narrating import CORRECTED, HEARD


class Arrivals(Intake):
    def receive(self, case: Case, layers: Sequence[Layer]) -> Outcome:
        """It joins the case that has its id or its video. What people have said or set here stays."""
        case = replace(case, name=checked_name(case.name))
        if not (own := self._same_as(case)):
            return self._record(case, layers, Video((), ()), None, is_new=True)
        if own.parts and case.parts and _contents(own) != _contents(case):
            raise LibraryError(f"the file for {case.name} is of a different video from the one that {own.name} has")

        details = ("procedure", "parts", "views", "source", "date", "surgeon", "tags")
        joined = replace(own, **{key: getattr(own, key) or getattr(case, key) for key in details})
        keys = tuple(dict.fromkeys(own.import_keys + case.import_keys))
        joined = replace(joined, duration_us=max(own.duration_us, case.duration_us), import_keys=keys)
        warnings = []
        if len({find_procedure(one.procedure, self._packs).name for one in (joined, case)}) > 1:
            layers = [layer for layer in layers if layer.source not in (ANALYSIS, FULL)]
            warnings.append(f"{own.name} is filed here as {own.procedure}, so the file's analysis was left out")
        elif case.analysis != Analysis.NOT_RUN:
            joined = replace(joined, analysis=case.analysis, suggested_procedure=case.suggested_procedure)
        merged, contested = merge_layers(self._layers(own), layers)
        if contested:
            warnings.append(f"{own.name} was corrected both here and in the file; where they meet, this one's stand")
        return self._record(joined, merged, Video((), tuple(warnings)), None, is_new=False)


def merge_layers(own: Sequence[Layer], brought: Sequence[Layer]) -> tuple[list[Layer], bool]:
    """Also whether any of the corrections that were brought had to give way.

    A model's guesses replace those of the same source. Labels and corrections only add to what is here.
    """
    guesses = [layer for layer in brought if layer.origin.kind == OriginKind.MODEL]
    fresh = {layer.source for layer in guesses if layer not in own}
    # A transcript's corrected layer follows from what was heard, by the table of the library that holds it.
    fresh = fresh | {CORRECTED} if HEARD in fresh else fresh - {CORRECTED}
    kept = [one for one in own if one.origin.kind != OriginKind.MODEL or not one.source or one.source not in fresh]
    added = [layer for layer in guesses if layer.source in fresh and layer not in kept]

    sources = {layer.source for layer in own if layer.source}
    labels = [
        one for one in brought if one.origin.kind == OriginKind.IMPORT and one.source not in sources and one not in own
    ]
    said = [layer for layer in own if layer.origin.kind == OriginKind.PERSON]
    known, contested = {layer.origin for layer in said}, False
    for layer in brought:
        if layer.origin.kind == OriginKind.PERSON and layer not in said:
            added += (left := _outside(layer, said))
            contested |= left != [layer] and layer.origin not in known
    # Between equals the later wins, and the full pass yields to every other source.
    return sorted([*labels, *kept, *added], key=lambda layer: layer.source != FULL), contested


def _outside(layer: Layer, said: Sequence[Layer]) -> list[Layer]:
    """What is left of it where `said` is silent, however much later it was made."""
    claims = [replace(one, spans=(), only=one.only if layer.only else "") for one in said if one.track == layer.track]
    weakest = Origin(OriginKind.MODEL)
    shown = resolve([replace(layer, origin=weakest), *claims])
    return [replace(one, origin=layer.origin) for one in shown if one.origin == weakest]


def _contents(case: Case) -> list[str]:
    return [part.content_id for part in case.parts]
