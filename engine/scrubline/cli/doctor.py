"""`scrubline doctor`."""

from __future__ import annotations

from argparse import Namespace

from scrubline.domain.errors import ScrublineError
from scrubline.library.doctor import examine


def doctor(options: Namespace) -> None:
    failed = []
    for finding in examine():
        print(finding.text, flush=True)
        if not finding.passed:
            failed.append(finding.subject)
    if failed:
        raise ScrublineError(f"these checks failed: {', '.join(failed)}")
