"""Writing out what a recording shows."""

from __future__ import annotations

from pathlib import Path

from scrubline.library.core import AnyPath, CaseRef, LibraryCore
from scrubline.library.stills import write_case_still


class Pictures(LibraryCore):
    def export_still(self, case: CaseRef, time_us: int, out: AnyPath, *, as_recorded: bool = False) -> None:
        write_case_still(self._with_video(case), time_us, Path(out), as_recorded=as_recorded)
