"""Training the video-language model (docs/video-language.md)."""

from __future__ import annotations

import threading
from contextlib import closing
from dataclasses import replace

from filelock import FileLock, Timeout

from scrubline.domain.errors import LibraryError
from scrubline.domain.video_language import Outcome, Request
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.worker import Worker
from scrubline.learning import jobs
from scrubline.library import video_language_shelf as shelf
from scrubline.library.teaching import Teaching
from scrubline.library.versions import new_version, remove_last, versions
from scrubline.models.video_language_pack import SIZES

MOST_CASES = 60
"""Of each procedure's labelled cases with video, the newest this many are read."""


class VideoLanguage(Teaching):
    def train_video_language(
        self, request: Request, report: Report = ignore_progress, cancel: threading.Event | None = None
    ) -> Outcome:
        """It serves wherever it wins on held-out cases. The same request after a stop carries on."""
        earlier, home = shelf.trained(self.folder), self.folder / shelf.HOME
        if request.size not in SIZES:
            raise LibraryError(f"the sizes are {' and '.join(SIZES)}, not {request.size!r}")
        if request.adapt and not earlier:
            raise LibraryError("this library has no video-language model to adapt; train one first")
        if request.size == "paper" and not request.adapt and not (request.text_weights and request.video_weights):
            raise LibraryError("the paper's size needs the folders of BERT-base's and swin3d_b's weights")
        named = (pack for pack in self.procedures() if pack.name)
        cases = [(one, [own for own in self.labelled_cases(one.name) if own.case.parts][:MOST_CASES]) for one in named]
        base, out = earlier[-1][0] if request.adapt else None, home / "new"
        home.mkdir(exist_ok=True)
        try:
            with FileLock(home / "lock", timeout=0), closing(Worker()) as worker:
                given = request, cases, shelf.serving(self.folder), base, self._feature_cache, out
                outcome = worker.run(jobs.train_video_language, report, cancel, *given)
                # The notes name cases, which may later be removed.
                with self._changing, new_version(home, "the model", replace(outcome, notes=())) as folder:
                    out.rename(folder / shelf.PACK)
        except Timeout:
            raise LibraryError("the video-language model is already being trained") from None
        return outcome

    def video_language_models(self) -> list[Outcome]:
        """Oldest first."""
        return [outcome for _, outcome in shelf.trained(self.folder)]

    def take_back_video_language(self) -> None:
        """Captions that it wrote, and what Teach made with it, stay until they are themselves undone."""
        with self._changing:
            if not versions(self.folder / shelf.HOME):
                raise LibraryError("no video-language model has been trained in this library")
            remove_last(self.folder / shelf.HOME)
