"""Making sure that the native code which compiles on install was not built for the build machine's processor."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path

_COMPILED_HERE = ("hnswlib*", "llama_cpp/lib/*")
_LIBRARY = re.compile(r"\.(so(\.\d+)*|dll|pyd)$")
_CHOSEN_AT_RUN_TIME = re.compile(r"ggml-cpu-\w+\.")
"""With GGML_CPU_ALL_VARIANTS there is one of these for each processor family, and llama.cpp asks which it is on."""
_LATER_PREFIX = re.compile(r"((2e|3e|26|36|64|65|67) )*(62|d5) ")
"""EVEX, which every AVX-512 instruction on vectors has however narrow they are, and APX's REX2."""
_LATER_NAME = re.compile(
    r"%k[0-7]|%tmm|\{vex\}|^(vpdp|vpmadd52|vcvtne|vbcstne|v?gf2p8|vaes|v?sha\d|vsm[34]|..tilecfg|extrq|insertq|ad[co]x)"
)


def beyond_avx2(library: Path) -> list[str]:
    if not shutil.which("objdump"):
        raise SystemExit("objdump, from GNU binutils, is needed to check the native code")
    listing = subprocess.check_output(["objdump", "-d", "--insn-width=16", library], text=True)
    rows = [row for line in listing.splitlines() if len(row := line.split("\t")) == 3]
    if not rows:
        raise SystemExit(f"{library.name} could not be disassembled")
    return [text for _, code, text in rows if _LATER_PREFIX.match(code) or _LATER_NAME.search(text)]


def require_avx2_at_most(app: Path) -> None:
    for pattern in _COMPILED_HERE:
        libraries = [path for path in (app / "_internal").glob(pattern) if _LIBRARY.search(path.name)]
        if not libraries:
            raise SystemExit(f"the bundle has no {pattern}")
        for library in {path.read_bytes(): path for path in libraries}.values():
            if not _CHOSEN_AT_RUN_TIME.search(library.name) and (found := beyond_avx2(library)):
                raise SystemExit(
                    f"{library.name} has {len(found)} instructions beyond AVX2, such as `{found[0]}`. Install it again"
                    " with --no-cache-dir, HNSWLIB_NO_NATIVE=1 and CMAKE_ARGS=-DGGML_NATIVE=OFF."
                )
