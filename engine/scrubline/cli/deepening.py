"""The commands of the full pass: running it, its packs, and their trial."""

from __future__ import annotations

from argparse import Namespace

from scrubline.cli.terminal import ProgressLine, row, tell
from scrubline.domain.case import Case
from scrubline.domain.intervals import Range
from scrubline.library import Library
from scrubline.library.deepening import TRIAL_FRAMES
from scrubline.models.packs import Role
from scrubline.models.profiles import install_folder


def deepen_and_tell(library: Library, case: Case, times: Range | None = None) -> None:
    result = library.deepen(case, times, ProgressLine())
    tell(f"{case.name}: full twins: {result.text}")
    for model in result.untrusted:
        tell(f"{model} was left out, since it has not passed `scrubline eval twins` for this procedure")


def install(options: Namespace) -> None:
    pack = install_folder(Role(options.role), options.folder, options.licence)
    tell(f"{pack.source} is now the {options.role} model")


def evaluate(options: Namespace) -> None:
    with Library(options.library) as library:
        procedure, trial = library.try_twins(options.data, options.frames or TRIAL_FRAMES, ProgressLine())
    row(f"{trial.frames} frames of {procedure.name}")
    print("\n| Model | Task | Score | Commonest answer | Clearly better |\n| --- | --- | --- | --- | --- |")
    for one in trial.scores:
        verdict = {True: "yes", False: "no", None: ""}[one.passed]
        row(f"| {one.model} | {one.task} | {one.share:.0%} | {one.commonest:.0%} | {verdict} |")
    print()
    if any(one.passed is None for one in trial.scores) and procedure.heads:
        print("The trained head's figures mean little if it was trained on these videos.")
    for role, passed in trial.verdicts.items():
        print(f"The {role} model {'passed, and will' if passed else 'did not pass, and will not'} be used for it here.")
