"""The commands that take work and models from one machine to another."""

from __future__ import annotations

from argparse import Namespace

from scrubline.cli.terminal import ProgressLine, row, tell
from scrubline.domain.captions import counted
from scrubline.domain.errors import MediaError
from scrubline.formats.model_file import install_models
from scrubline.library import Library
from scrubline.library.travelling import IDENTIFIED
from scrubline.library.watching import SETTLE_SECONDS, Watch
from scrubline.models.packs import models_folder


def watch(options: Namespace) -> None:
    settle = options.settle or SETTLE_SECONDS
    with Library(options.library) as library:
        job = Watch(
            library, options.folder, options.out, options.procedure, settle_seconds=settle, report=ProgressLine()
        )
        if options.failures:
            for file, cause in job.failures().items():
                row(str(file), cause)
            return
        if options.retry:
            job.forget_failures()
        tell(f"Videos are taken once they have not grown for {settle} s. The files written hold {IDENTIFIED}.")
        job.run(once=options.once)
    tell(f"{counted(job.written, 'case')} written")
    if job.failed:
        raise MediaError(f"{counted(job.failed, 'file')} failed; --failures lists them, and --retry tries them again")


def export_models(options: Namespace) -> None:
    with Library(options.library) as library:
        roles = library.export_models(options.out, options.roles, ProgressLine())
    tell(f"{options.out.name} holds these models: {', '.join(roles)}")


def import_models(options: Namespace) -> None:
    roles = install_models(options.path, ProgressLine())
    tell(f"These models are ready in {models_folder()}: {', '.join(roles)}")
