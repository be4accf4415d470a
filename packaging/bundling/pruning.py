"""Taking out what PyInstaller collects and Scrubline does not use."""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

Entry = tuple[str, str, str]
"""PyInstaller's name in the bundle, source and kind."""

_LEFT_OUT = re.compile(
    "|".join(
        (
            r"plugins/(tls|networkinformation)/|qvnc|qtuiotouch",  # Qt's plugins that serve or watch the network.
            r"virtualkeyboard",  # It is under the GPL alone.
            r"qgtk3|^libmvec",  # These must match the GTK and the C library of the machine that runs them.
            r"^torch/test/|^torch/bin/(?!torch_shm_manager)|_test\.so$|libbackend_with_compiler|libaoti_custom_ops",
            r"\.dist-info/(RECORD|direct_url\.json)$",
        )
    ),
    re.IGNORECASE,
)


def pruned(entries: Sequence[Entry], absent: Collection[str]) -> list[Entry]:
    """Hooks copy the metadata of packages that are `absent`, which a scanner would then report."""

    def is_wanted(name: str) -> bool:
        package = re.match(r"(\w+)-[^/]*\.dist-info/", name)
        return not _LEFT_OUT.search(name) and not (package and package[1].lower() in absent)

    kept = [one for one in entries if is_wanted(Path(one[0]).as_posix())]
    return kept if sys.platform == "win32" else _without_orphans(_without_copies(kept))


def _without_copies(entries: Sequence[Entry]) -> list[Entry]:
    """A package's library that is also wanted at the top is linked there."""
    homes = {source: name for name, source, kind in entries if kind == "BINARY" and "/" in name}
    return [
        (name, homes[source], "SYMLINK") if "/" not in name and source in homes else (name, source, kind)
        for name, source, kind in entries
    ]


def _without_orphans(entries: Sequence[Entry]) -> list[Entry]:
    """A library at the top stays only if something in the bundle links to it."""
    loose = {
        name: source for name, source, kind in entries if kind == "BINARY" and re.match(r"lib(?!python)[^/]*$", name)
    }
    reached = [source for name, source, kind in entries if kind in ("BINARY", "EXTENSION") and name not in loose]
    while reached:
        headers = subprocess.run(["objdump", "-p", *reached], capture_output=True, text=True).stdout
        reached = [loose.pop(name) for name in set(re.findall(r"NEEDED +(\S+)", headers)) if name in loose]
    return [one for one in entries if one[0] not in loose]
