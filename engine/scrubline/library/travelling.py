"""Analysed cases and model packs, as files for another machine (docs/workstation.md)."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path, PureWindowsPath

from scrubline.analysis.features import load_features, save_features
from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError, ModelError
from scrubline.formats import analysed_case as files
from scrubline.formats.archive import check_suffix
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library.arriving import Arrivals
from scrubline.library.core import AnyPath, CaseRef
from scrubline.library.folders import walk
from scrubline.library.intake import Outcome
from scrubline.library.recordings import Recordings
from scrubline.models.packs import Role, open_pack

IDENTIFIED = "identified patient data: the case\u2019s name, date, surgeon, notes, transcript and video paths"


class Travelling(Recordings):
    def export_analysed(self, case: CaseRef, out: AnyPath) -> None:
        """The case, every layer and its frame features, but not its video. The file holds `IDENTIFIED`."""
        check_suffix(out := Path(out), files.ANALYSED.suffix)
        with self._changing:
            case = self.case(case)
            layers = self._store.layers(case.id)
        self._permit_export([case], identified=True)
        beside = []
        for part in case.all_parts:
            with suppress(ValueError):  # On Windows no path leads from one drive to another.
                beside.append(Path(os.path.relpath(part.path, out.resolve().parent)).as_posix())
        analysed = files.AnalysedCase(format=files.FORMAT, case=case, layers=layers, beside=beside)
        files.write_analysed(out, analysed, self._cached_chunks(case))

    def import_analysed(self, paths: Sequence[AnyPath], report: Report = ignore_progress) -> list[Outcome]:
        """As one step to undo. Every file is checked first, and one bad file stops them all."""
        places = [Path(path).resolve() for path in paths]
        meter, read = Meter(report, "Importing", 2 * len(places)), []
        for place in places:
            read.append(files.read_analysed(place))
            meter.reach(len(read))
        with self._changing:
            changes = Arrivals(self._store, self.packs())
            outcomes = [
                changes.receive(_placed(one.case, place.parent), one.layers)
                for place, (one, _) in zip(places, read, strict=True)
            ]
            changes.drop_unchanged()
            self._commit("Import", changes, outcomes)
        likely: list[Path] = []
        for done, (place, (one, _)) in enumerate(zip(places, read, strict=True), len(places) + 1):
            self._keep_chunks(place, one.case)
            likely += [place.parent / path for path in one.beside if "\0" not in path]
            meter.reach(done)
        if lost := [part for outcome in outcomes for part in self.missing_videos(outcome.case)]:
            self._search(likely, lost, lost)
            folders = dict.fromkeys(place.parent for place in places)
            self._search_briefly(chain.from_iterable(walk(folder, 2) for folder in folders), lost)
        return [self._arrived(outcome, keys) for outcome, (_, keys) in zip(outcomes, read, strict=True)]

    def export_models(self, out: AnyPath, roles: Sequence[str] = (), report: Report = ignore_progress) -> list[Role]:
        """The packs of these roles, or all that are installed. Nothing of the library's goes with them."""
        from scrubline.formats.model_file import installed_roles, write_models

        if unknown := set(roles) - set(Role):
            raise ModelError(f"{min(unknown)!r} is not a role; they are {', '.join(Role)}")
        if not (chosen := [role for role in Role if role in roles] or installed_roles()):
            raise ModelError("no model is installed; run `scrubline models fetch`")
        self._permit_export([], identified=False)
        write_models(Path(out), chosen, report)
        return chosen

    def _cached_chunks(self, case: Case) -> Iterator[files.Chunk]:
        for content_id in dict.fromkeys(part.content_id for part in case.parts):
            for path in sorted((self._feature_cache / content_id).glob("*/*.npz")):
                if features := load_features(path):
                    yield files.Chunk(content_id, path.parent.name, path.stem, features)

    def _keep_chunks(self, path: Path, case: Case) -> None:
        for content_id, key, start, features in files.read_chunks(path, case):
            folder = self._feature_cache / content_id / key
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise LibraryError(f"the features of {case.name} were not saved: {error.strerror}") from error
            if not load_features(folder / f"{start}.npz"):
                save_features(folder / f"{start}.npz", features)

    def _arrived(self, outcome: Outcome, keys: set[str]) -> Outcome:
        case, warnings = self.case(outcome.case), list(outcome.warnings)
        if self.missing_videos(case):
            warnings.append(f"the video of {case.name} is not here yet; relink or find it to watch the case")
        with suppress(ModelError):
            own = open_pack(Role.FRAMES).key
            if keys and not any(key.startswith(f"{own}-") for key in keys):
                warnings.append(f"the features of {case.name} are another frame model's, so they cannot be used here")
        return replace(outcome, case=case, warnings=tuple(warnings))


def _placed(case: Case, folder: Path) -> Case:
    """Another system's paths mean nothing here, so those videos are expected beside the file."""
    foreign = (part for part in case.all_parts if not part.path.is_absolute())
    return case.moved({part: replace(part, path=folder / PureWindowsPath(part.path).name) for part in foreign})
