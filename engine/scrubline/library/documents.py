"""Writing out what a timeline says."""

from __future__ import annotations

from pathlib import Path

from scrubline.domain.errors import FormatError
from scrubline.formats.case_file import write_case_file
from scrubline.library.core import AnyPath, CaseRef, LibraryCore


class Documents(LibraryCore):
    def export_case(self, case: CaseRef, out: AnyPath) -> None:
        out = Path(out)
        if out.suffix.lower() != ".json":
            raise FormatError(f"{out.name}: a case is exported as .json")
        timeline = self.timeline(case)
        write_case_file(out, timeline.case, timeline.layers)
