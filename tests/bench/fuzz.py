"""Seeded fuzzing of the readers (docs/reliability.md): python -m tests.bench.fuzz [--inputs N] [--only READER]"""

import argparse
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path
from random import Random

from scrubline.domain.errors import LONGEST_MESSAGE, ScrublineError
from scrubline.library import Library, label_intake  # noqa: F401  (so that no child has to import the readers)
from tests.bench.faults_process import Child, apart, cpu_seconds
from tests.bench.fuzz_mutations import mutate
from tests.bench.fuzz_readers import READERS, make_seeds

CPU_SECONDS = 3
MEMORY_BYTES = 2 << 30


def damaged(name, seeds, seed, number):
    random = Random(f"{seed} {name} {number}")
    source = Path(random.choice(seeds))
    return source, mutate(source.read_bytes(), random)


def state_of(library):
    sets = [(one, library.queries(one)) for one in library.query_sets()]
    return library.cases(), library.last_change(), library.packs(), sets, library.labellers()


def feed(say, name, seeds, seed, numbers, folder):
    """Says how each input went. The timer's signal ends the process, so a hang in native code is caught too."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    work = Path(tempfile.mkdtemp(dir=folder.parent))
    shutil.copytree(folder, work, dirs_exist_ok=True)
    with Library(work / "library") as library:
        before = state_of(library)
        for number in numbers:
            source, data = damaged(name, seeds, seed, number)
            path = work / (source.relative_to(folder) if source.is_relative_to(folder) else source.name)
            path.write_bytes(data)
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            started = time.process_time()
            try:
                READERS[name].read(library, path)
                outcome = "read"
            except ScrublineError as error:
                outcome = "refused" if 0 < len(str(error)) <= LONGEST_MESSAGE else "a message too long to read"
                outcome = outcome if state_of(library) == before else "a refusal that changed the library"
            except Exception as error:
                own = [one for one in traceback.extract_tb(error.__traceback__) if "/scrubline/" in one.filename]
                places = " < ".join(f"{Path(one.filename).name}:{one.lineno}" for one in own[:-4:-1])
                outcome = f"{type(error).__name__} at {places}: {str(error)[:60]!r}"
            signal.setitimer(signal.ITIMER_PROF, 0)
            before = before if outcome == "refused" else state_of(library)
            say({"outcome": outcome, "seconds": time.process_time() - started})
    with Library(work / "library") as library:
        assert state_of(library) == before, "what was read did not survive closing the library"
    shutil.rmtree(work)


def fuzz(name, seeds, seed, count, folder):
    """The outcome of each input, and the most CPU time that one took."""
    outcomes, slowest = [], 0
    while len(outcomes) < count:
        said, code = Child(feed, name, seeds, seed, range(len(outcomes), count), folder).finish()
        outcomes += [one.get("outcome") or one["failed"] for one in said]
        slowest = max([slowest, *(one.get("seconds", 0) for one in said)])
        if code < 0:
            outcomes.append("a hang" if code == -signal.SIGPROF else f"a crash ({signal.Signals(-code).name})")
    return outcomes, slowest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=300, help="for each reader, or a few times that")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=READERS, nargs="+", default=READERS, metavar="READER")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that showed a fault")
    options, totals = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch) / "seeds").mkdir()
        seeds = apart(make_seeds, folder)
        for name in options.only:
            count = max(1, round(options.inputs * READERS[name].share))
            outcomes, slowest = fuzz(name, seeds[name], options.seed, count, folder)
            own = Counter(one if one in ("read", "refused") else "faults" for one in outcomes)
            totals += own
            print(f"{name:22}{_counts(own)}; slowest {slowest:.2f} s", flush=True)
            for number, outcome in enumerate(outcomes):
                if outcome not in ("read", "refused") and outcomes.index(outcome) == number:
                    source, data = damaged(name, seeds[name], options.seed, number)
                    print(f"    {outcomes.count(outcome)} like input {number}, from {source.name}: {outcome}")
                    if options.keep:
                        options.keep.mkdir(exist_ok=True)
                        (options.keep / f"{number}-{source.name}").write_bytes(data)
    print(f"{'in all':22}{_counts(totals)}; {cpu_seconds():.0f} s of CPU")
    return bool(totals["faults"])


def _counts(own):
    return f"{own.total():6} inputs, {own['read']:5} read, {own['refused']:5} refused, {own['faults']} faults"


if __name__ == "__main__":
    sys.exit(main())
