"""Working through a folder of recordings unattended, and writing each as an analysed case (docs/workstation.md)."""

from __future__ import annotations

import hashlib
import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from scrubline.domain.case import Case
from scrubline.domain.errors import Cancelled, LibraryError, MediaError, ModelError, ScrublineError
from scrubline.domain.identity import neutral_name
from scrubline.formats.analysed_case import ANALYSED
from scrubline.jobs.progress import Progress, Report, ignore_progress
from scrubline.library import folders, grouping, intake
from scrubline.library.core import AnyPath
from scrubline.library.library import Library
from scrubline.library.policy import read_policy
from scrubline.library.proposals import Proposal, Recorded
from scrubline.library.recorder_names import read_name
from scrubline.library.versions import read_json, write_json
from scrubline.models.packs import Role, open_pack
from scrubline.models.profiles import installed

SETTLE_SECONDS = 60
LOOK_SECONDS = 10
_ABANDONED_SECONDS = 24 * 3600


@dataclass
class Queue:
    """What has become of each file, by a hash of its place, size and time. Any other file is waiting."""

    done: set[str] = field(default_factory=set)
    failed: dict[str, str] = field(default_factory=dict)
    """With the cause, which names no file."""


class Watch:
    """Nothing that it reports or raises names a recording."""

    def __init__(
        self,
        library: Library,
        folder: AnyPath,
        out: AnyPath,
        procedure: str = "",
        *,
        settle_seconds: float = SETTLE_SECONDS,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> None:
        self._library, self._folder, self._out = library, Path(folder).resolve(), Path(out).resolve()
        self._procedure, self._settle_seconds = procedure, settle_seconds
        self._report, self._cancel = report, cancel or threading.Event()
        self._queue_file = library.folder / "watch" / f"{_digest(self._out)}.json"
        self._queue = read_json(Queue, self._queue_file) or Queue()
        self._keys: dict[Path, str] = {}
        self._first_seen: dict[str, float] = {}
        self._probed: dict[str, Recorded] = {}
        self._mounts: set[Path] = set()
        self.written = self.failed = 0
        """How many cases and files, in this run."""

    def run(self, *, once: bool = False) -> None:
        """Until cancelled, or with `once` until no file is waiting."""
        if refusal := read_policy().refusal(identified=True):
            raise LibraryError(refusal)
        _check_models(verify=False)
        with suppress(OSError):
            self._out.mkdir(exist_ok=True)
            self._clear_abandoned()
        if once:
            self._require_folders()
        while True:
            self._await_folders()
            waiting = self._look()
            for files in self._settled(waiting):
                self._take(files)
            if once and not waiting and self._is_reachable():
                return
            if not waiting or any(self._is_waiting(file) for file in waiting):
                self._rest()

    def failures(self) -> dict[Path, str]:
        """The files in the folder that failed, each with its cause."""
        self._require_folders()
        self._look()
        return {file: cause for file, key in self._keys.items() if (cause := self._queue.failed.get(key))}

    def forget_failures(self) -> None:
        self._queue.failed.clear()
        write_json(self._queue_file, self._queue)

    def _look(self) -> list[Path]:
        """The files that are waiting."""
        self._keys = {file: key for file in folders.walk(self._folder) if (key := _key(file))}
        self._first_seen = {key: self._first_seen.get(key, time.monotonic()) for key in self._keys.values()}
        self._probed = {key: file for key, file in self._probed.items() if key in self._first_seen}
        return list(filter(self._is_waiting, self._keys))

    def _is_waiting(self, file: Path) -> bool:
        return self._keys[file] not in self._queue.done and self._keys[file] not in self._queue.failed

    def _settled(self, waiting: Sequence[Path]) -> list[list[Path]]:
        """The files of each folder that has one waiting and none growing, which could be another's next part."""
        homes, latest = defaultdict[Path, list[Path]](list), time.monotonic() - self._settle_seconds
        for file in self._keys if waiting else ():
            homes[read_name(file).home].append(file)
        return [
            files
            for files in homes.values()
            if (own := list(filter(self._is_waiting, files)))
            and all(self._first_seen[self._keys[file]] <= latest for file in own)
        ]

    def _take(self, files: Sequence[Path]) -> None:
        """Finished files are grouped again too, so that a part which comes late joins the others."""
        for file in files:
            if self._keys[file] not in self._probed:
                self._attempt([file], partial(self._probe, file))
        if not self._are_unchanged(files):
            return
        places = {self._probed[key]: file for file in files if (key := self._keys[file]) in self._probed}
        for proposal in grouping.group(list(places)):
            own = [places[file] for file in proposal.files]
            if any(map(self._is_waiting, own)) and self._attempt(own, partial(self._work, proposal, own)):
                for file in own:
                    self._queue.done.add(self._keys[file])
                    self._queue.failed.pop(self._keys[file], None)
                write_json(self._queue_file, self._queue)

    def _attempt(self, files: Sequence[Path], work: Callable[[bool], None]) -> bool:
        """`work` is told whether this is its last try. The second is for a share that was gone only for a moment."""
        for is_last in (False, True):
            try:
                if not self._are_unchanged(files):
                    return False
                work(is_last)
                return self._are_unchanged(files)
            except Cancelled:
                raise
            except (ScrublineError, OSError) as error:
                if isinstance(error, ModelError):
                    _check_models(verify=True)
                if is_last and self._are_unchanged(files):
                    cause = _nameless(str(error), files)
                    # A full disk is no fault of this file, and would fail all the rest.
                    if not isinstance(error, MediaError | ModelError):
                        raise LibraryError(cause) from None
                    self._fail(files, cause)
        return False

    def _fail(self, files: Sequence[Path], cause: str) -> None:
        if keys := [self._keys[file] for file in files if self._is_waiting(file)]:
            self._queue.failed |= dict.fromkeys(keys, cause)
            write_json(self._queue_file, self._queue)
            self.failed += len(keys)
            self._report(Progress(f"Failed: {cause}"))

    def _probe(self, file: Path, _: bool) -> None:
        self._probed[self._keys[file]] = intake.read_file(file)

    def _work(self, proposal: Proposal, files: Sequence[Path], is_last: bool) -> None:
        library, told = self._library, (self._report, self._cancel)
        for case in self._cases(proposal):
            self._report(Progress(f"Working on {neutral_name(case)}"))
            if self._procedure and not case.procedure:
                case = library.set_procedure(case, self._procedure)
            if not case.is_analysed:
                library.analyse(case, *told)
            try:
                library.transcribe(case, *told, if_needed=True)
                if library.deepens_by_default(case):
                    library.deepen(case, None, *told)
            except (MediaError, ModelError):
                if is_last:  # The timeline is worth having without them.
                    self._write(case, files)
                raise
            self._write(case, files)

    def _cases(self, proposal: Proposal) -> list[Case]:
        """Those that the library has for these files, or else a new one."""
        library = self._library
        holders = {part.content_id: case for case in library.cases() for part in case.all_parts}
        held = [holders[file.part.content_id] for file in proposal.files if file.part.content_id in holders]
        known = list({case.id: case for case in held}.values())
        if len(held) == len(proposal.files):
            if any(map(library.missing_videos, known)):
                library.relink([file.part.path for file in proposal.files])
            return known
        (added,) = library.add_cases([proposal])
        for case in known:
            self._report(Progress(f"More parts came for {neutral_name(case)}; {neutral_name(added.case)} has them all"))
        return [added.case]

    def _write(self, case: Case, files: Sequence[Path]) -> None:
        if self._are_unchanged(files):
            self._library.export_analysed(case, out := self._out / f"{neutral_name(case)}{ANALYSED.suffix}")
            self.written += 1
            self._report(Progress(f"Wrote {out.name}"))

    def _are_unchanged(self, files: Iterable[Path]) -> bool:
        return self._is_reachable() and all(_key(file) == self._keys[file] for file in files)

    def _is_reachable(self) -> bool:
        """A share that is unmounted leaves an empty folder in its place."""
        mounted = set(filter(os.path.ismount, (self._folder, self._out)))
        self._mounts |= mounted
        try:
            with os.scandir(self._folder), os.scandir(self._out):
                return mounted == self._mounts
        except OSError:
            return False

    def _require_folders(self) -> None:
        if not self._is_reachable():
            raise LibraryError("the folder to watch, or the one to write to, is not there or cannot be read")

    def _await_folders(self) -> None:
        if not self._is_reachable():
            self._report(Progress("Waiting for a folder that cannot be reached"))
            while not self._is_reachable():
                self._rest()
            self._report(Progress("The folder is back"))

    def _rest(self) -> None:
        if self._cancel.wait(min(LOOK_SECONDS, max(0.05, self._settle_seconds / 2))):
            raise Cancelled("cancelled")

    def _clear_abandoned(self) -> None:
        """A kill leaves the file that was being written. A recent one may be another workstation's."""
        for file in self._out.glob(f".{'[0-9a-f]' * 32}.part"):
            if time.time() - file.stat().st_mtime > _ABANDONED_SECONDS:
                file.unlink()


def _check_models(*, verify: bool) -> None:
    """A missing or damaged model stops the watch, rather than failing every file in turn."""
    for role in (Role.FRAMES, Role.SPEECH, *installed()):
        open_pack(role, verify=verify)


def _key(file: Path) -> str:
    """Empty for what is not a video, or is out of reach."""
    with suppress(OSError):
        if folders.seems_video(file):
            status = file.stat()
            return _digest(file, status.st_size, status.st_mtime_ns)
    return ""


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(list(map(str, facts))).encode()).hexdigest()[:24]


def _nameless(text: str, files: Sequence[Path]) -> str:
    places = {place for file in files for place in (file, file.resolve())}
    names = {name for place in places for name in (str(place), str(place.parent), place.name, repr(place.stem))}
    names |= {form for name in names for form in (name.encode(errors="replace").decode(), repr(name)[1:-1])}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", "the file", text)
