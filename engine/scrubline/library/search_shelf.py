"""The models that a library has trained for its search, as versions (docs/improving.md)."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from scrubline.domain.annotation import Split
from scrubline.domain.captions import counted
from scrubline.domain.errors import ModelError
from scrubline.domain.improvement import Improvement, Run, SearchModels
from scrubline.learning.jobs import Models
from scrubline.library.versions import RECORD, last_number, new_version, read_json, remove_last, versions, write_json
from scrubline.models.packs import ModelPack, Role, open_pack, read_pack

TEXT, RERANKER = "text", "reranker"
_RESULT, _RUN = "result.json", "run.json"
_UNFIT = "Version {} of the improved search {}"

T = TypeVar("T")


@dataclass(frozen=True)
class Record:
    at: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    """Of the packs that the version holds, by folder."""
    built_on: str = ""
    """The key of the text pack that was installed. A reranker that reads pictures checks the frames pack itself."""
    trained_on: tuple[str, ...] = ()
    """Case ids."""
    splits: dict[str, Split] = field(default_factory=dict)
    """Of the cases that had labelled queries."""


@dataclass(frozen=True)
class Edition:
    """A version whose files are whole. Number 0 is what is installed."""

    number: int = 0
    record: Record = field(default_factory=Record)
    packs: dict[str, ModelPack] = field(default_factory=dict)
    passed_over: str = ""
    """Why the newest version is not this one."""

    @property
    def models(self) -> Models:
        return Models(self.packs.get(TEXT) or open_pack(Role.TEXT), self.packs.get(RERANKER))


class _Unfit(Exception):
    """Why a version cannot be used."""


class SearchShelf:
    """Changes must take turns."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.work = folder, folder / "unfinished"
        self._in_use: Edition | None = None

    def in_use(self) -> Edition:
        """The newest that is fit to use. The first call hashes its files."""
        self._in_use = self._in_use or _newest_fit(versions(self._folder))
        return self._in_use

    def load(self, use: Callable[[Models], T], *, but_last: bool = False) -> T:
        """Hand `use` the newest version that is fit, and that it does not refuse."""
        edition = _newest_fit(versions(self._folder)[:-1]) if but_last else self.in_use()
        while edition.number:
            try:
                used, self._in_use = use(edition.models), edition
                return used
            except ModelError as error:
                cause = str(error).partition(";")[0]
                why = edition.passed_over or _UNFIT.format(edition.number, f"cannot be used ({cause})")
                earlier = [one for one in versions(self._folder) if int(one.name) < edition.number]
                edition = replace(_newest_fit(earlier), passed_over=why)
        self._in_use = edition
        return use(edition.models)

    def latest(self) -> int:
        return last_number(self._folder)

    def state(self) -> SearchModels:
        edition = self.in_use()
        record, summary = edition.record, SearchModels.summary
        if edition.number:
            parts = " and ".join({TEXT: "a text encoder", RERANKER: "a reranker"}[name] for name in edition.packs)
            cases = counted(len(record.trained_on), "case")
            summary = f"Search uses version {edition.number}: {parts} trained here on {cases}, on {record.at[:10]}."
        instead = f"version {edition.number}" if edition.number else "its models as installed"
        notice = (
            edition.passed_over and f"{edition.passed_over}, so search uses {instead}. Improve it again, or go back."
        )
        last, unfinished = read_json(Improvement, self._folder / _RESULT), read_json(Run, self.work / _RUN)
        return SearchModels(edition.number, summary, record.trained_on, self.latest(), notice, last, unfinished)

    def splits(self) -> dict[str, Split]:
        records = (read_json(Record, version / RECORD) for version in versions(self._folder))
        return {case_id: split for record in records if record for case_id, split in record.splits.items()}

    def put(self, models: Models, at: str, trained_on: Sequence[str], splits: dict[str, Split]) -> None:
        own = {TEXT: models.text, RERANKER: models.reranker}
        packs = {name: pack for name, pack in own.items() if pack and pack.folder.is_relative_to(self._folder)}
        record = Record(at, {name: pack.key for name, pack in packs.items()}, _installed(), tuple(trained_on), splits)
        with new_version(self._folder, "the improved search", record) as made:
            for name, pack in packs.items():
                read_pack(Path(shutil.copytree(pack.folder, made / name)), verify=True)
        self._in_use = None

    def go_back(self, use: Callable[[Models], object] | None) -> None:
        """`use` is handed the earlier models before the files of the present ones are removed."""
        self._in_use = None
        if use:
            self.load(use, but_last=True)
        remove_last(self._folder)
        (self._folder / _RESULT).unlink(missing_ok=True)

    def keep_result(self, result: Improvement) -> None:
        write_json(self._folder / _RESULT, result)

    def begin(self, run: Run) -> None:
        """`work` keeps what a stopped run left in it, if that was the same run."""
        stopped = read_json(Run, self.work / _RUN)
        if not stopped or stopped.digest != run.digest:
            self.end()
        write_json(self.work / _RUN, run)

    def end(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)


def _newest_fit(folders: Sequence[Path]) -> Edition:
    passed_over = ""
    for folder in reversed(folders):
        try:
            return Edition(int(folder.name), *_read(folder), passed_over)
        except _Unfit as why:
            passed_over = passed_over or _UNFIT.format(folder.name, why)
    return Edition(passed_over=passed_over)


def _read(folder: Path) -> tuple[Record, dict[str, ModelPack]]:
    record = read_json(Record, folder / RECORD) or Record()
    try:
        packs = {name: read_pack(folder / name, verify=True) for name in (TEXT, RERANKER) if name in record.keys}
    except (ModelError, OSError):
        packs = {}
    if not packs or {name: pack.key for name, pack in packs.items()} != record.keys:
        raise _Unfit("is damaged")
    if record.built_on != _installed():
        raise _Unfit("was built on another text model than the one now installed")
    return record, packs


def _installed() -> str:
    try:
        return open_pack(Role.TEXT).key
    except ModelError:
        return ""
