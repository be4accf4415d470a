"""Kills at seeded random moments (docs/reliability.md): python -m tests.bench.faults [--kills N] [--only KIND]"""

import argparse
import sys
import tempfile
from pathlib import Path
from random import Random

from scrubline.formats import sidecars  # noqa: F401  (so that no child has to import these)
from scrubline.formats.procedure_pack import shipped_packs
from scrubline.library import label_intake  # noqa: F401
from tests.bench.faults_kills import Tally, kill_often
from tests.bench.faults_process import apart, cpu_seconds
from tests.bench.faults_scripts import KINDS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="shared among all kinds; each gets at least one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=KINDS, nargs="+", default=KINDS, metavar="KIND")
    options, made, kills, faults = parser.parse_args(), set(), 0, 0
    shipped_packs()  # Parsed once, for all the children.
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for name in options.only:
            kind, random, tally = KINDS[name], Random(f"{options.seed} {name}"), Tally()
            for make in (one for one in kind.needs if one not in made):
                apart(make, home)
                made.add(make)
            scripts, count = kind.scripts(home), max(1, round(options.kills * kind.share))
            random.shuffle(scripts)
            for number, script in enumerate(scripts[:count]):
                kill_often(script, len(range(number, count, len(scripts))), random, home / "killed", tally)
            calls = ", ".join(f"{call} {times}" for call, times in tally.inside.most_common())
            print(
                f"{name:10}{tally.inside.total():4} kills inside a call ({calls}), {tally.applied} of them after its"
                f" change was whole; {tally.late} came too late; {tally.workers} workers ended by themselves;"
                f" {len(tally.faults)} faults; {cpu_seconds():.0f} s of CPU so far",
                *tally.faults[:3],
                sep="\n    ",
                flush=True,
            )
            kills, faults = kills + tally.inside.total(), faults + len(tally.faults)
    print(f"{kills} kills inside a call, {faults} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
