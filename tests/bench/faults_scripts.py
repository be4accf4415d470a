"""What a process is doing when it is killed: for each kind of work, small libraries and the calls made on them."""

import gzip
import hashlib
import json
import shutil
import tarfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scrubline.domain.annotation import Moment, Relevance
from scrubline.domain.case import Analysis
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.jobs.progress import ignore_progress
from scrubline.library import Library
from scrubline.store.backups import Reason, is_sound
from scrubline.store.schema import MIGRATIONS
from tests.cases import OPERATION, labels, write_case
from tests.videos import number_picture, write_video

SECRET = "Zzerased"
STORED = Path(__file__).parents[1] / "store"


class Desk:
    """Where a script works. Its library is None until it is opened."""

    def __init__(self, folder):
        self.folder, self.library, self.report = folder, None, ignore_progress

    def open(self):
        self.library = Library(self.folder)

    def close(self):
        self.library.close()

    def restore(self):
        self.close()
        Library.restore(self.folder)
        self.open()


class Script(NamedTuple):
    start: Path
    """The library before it."""
    steps: list[tuple[str, Callable[[Desk], object]]]
    check: Callable[[Library, list[str]], None] = lambda library, acknowledged: None
    spared: tuple[str, ...] = ("open", "close")
    """Calls that are no part of this kind of work, so that a kill in them does not count."""


def state_of(library):
    """All that a user could miss, without the ids and the times of day, which differ from run to run."""
    state = {
        "last change": library.last_change(),
        "procedures": _digest([(one.name, one.phases) for one in library.packs()], library.model_digests()),
        "collections": [[one.name, len(one.excerpts)] for one in library.collections()],
        "judgements": [
            len(library.own_judgements(query, by="labeller"))
            for one in library.query_sets()
            for query in library.queries(one)
        ],
    }
    for case in library.cases():
        timeline = library.timeline(case)
        spans = [(one.track, one.range, one.entry, one.origin.kind, one.confidence) for one in timeline.spans(*Track)]
        state[case.name] = _digest(case.procedure, case.analysis, case.tags, case.parts, spans, len(timeline.twins))
    return state


def _digest(*values):
    return hashlib.sha256(repr(values).encode()).hexdigest()[:8]


def _steps(**calls):
    return [("open", Desk.open), *calls.items(), ("close", Desk.close)]


def _phase(desk, number):
    return desk.library.timeline("one").spans(Track.PHASES)[number]


def _judge(desk):
    (query,) = desk.library.queries("set")
    desk.library.judge(query, Moment(query.case_id, 0, SECOND), Relevance.RELEVANT, by="labeller")


def _note(desk):
    desk.library.add_span("one", Track.NOTES, SECOND, None, "look here")


def _save_procedure(desk):
    desk.library.save_procedure(replace(desk.library.procedure("mine"), phases={"first": ()}))


def still_video(path, numbers, seconds):
    """A picture for every so many seconds, so that the frame encoder has little to do."""
    pictures, ticks = list(map(number_picture, numbers)), range(0, len(numbers) * seconds, seconds)
    return write_video(path, rate=1, ticks=ticks, pictures=pictures, b_frames=0)


def make_labelled(home):
    with Library(home / "labelled") as library:
        library.import_files([write_case(home / "one.json", **OPERATION)])
        library.write_query(library.create_query_set("set"), ["clipping"], case="one", by="labeller")
    queries = {"id": 1, "turns": ["a clip"], "answers": [{"case": "one", "start": 410, "end": 440}]}
    (home / "queries.jsonl").write_text(json.dumps(queries))
    (home / "steps.csv").write_text("start,end,step\n" + "".join(f"{n},{n + 9},step {n}\n" for n in range(0, 900, 9)))
    for name in ("two", "three"):
        write_case(home / f"{name}.json", name, **OPERATION)
    write_video(home / "short.mp4", 5)


def make_backed_up(home):
    with Library(shutil.copytree(home / "labelled", home / "backed-up")) as library:
        library.import_files([write_case(home / "secret.json", SECRET, phases=labels((0, 9, SECRET)))])
        _save_procedure(desk := _at(library))
        library.back_up()
        _note(desk)


def make_old(home):
    for packed in STORED.glob("format-*"):
        (folder := home / packed.name.partition(".")[0]).mkdir()
        if packed.suffix == ".gz":
            (folder / "library.duckdb").write_bytes(gzip.decompress(packed.read_bytes()))
        else:
            with tarfile.open(packed) as archive:
                archive.extractall(folder, filter="data")


def make_filmed(home):
    """Long enough for three files of features, so that there is something to resume from."""
    with Library(home / "filmed") as library:
        library.add_videos([still_video(home / "long.mp4", [0, 0, 0xFF, 0xFF, 0xF0F0], 40)])


def make_teachable(home):
    """The phases come in either order, so that the pictures tell more than the clock and the model is adopted."""
    with Library(home / "teachable") as library:
        for number, order in enumerate(([1, 0xFFF0], [0xFFF1, 2], [4, 0xFFF2], [0xFFF4, 8])):
            still_video(home / f"{number}.mp4", [*order, order[-1]], 10)
            first, second = ("light" if one > 0xFF else "dark" for one in order)
            fields = {"procedure": "mine", "video": f"{number}.mp4", "phases": labels((0, 10, first), (10, 21, second))}
            library.import_files([write_case(home / f"{number}.json", str(number), **fields)])
        assert library.teach("mine", seconds=0).adopted  # It leaves the features in the cache.
        library.go_back("mine")


def _at(library):
    desk = Desk(library.folder)
    desk.library = library
    return desk


def editing(home):
    calls = [
        _steps(note=_note, rename=lambda d: d.library.rename_span("one", _phase(d, 0), "set-up")),
        _steps(split=lambda d: d.library.split_span("one", _phase(d, 1), 99 * SECOND), undo=lambda d: d.library.undo()),
        _steps(judge=_judge, tag=lambda d: d.library.set_details("one", tags=["kept"]), procedure=_save_procedure),
        _steps(collect=lambda d: d.library.create_collection("best"), remove=lambda d: d.library.remove("one")),
    ]
    return [Script(home / "labelled", steps, spared=("open",)) for steps in calls]


def importing(home):
    calls = [
        _steps(cases=lambda d: d.library.import_files([home / "two.json", home / "three.json"])),
        _steps(
            table=lambda d: d.library.import_files([home / "steps.csv"], "one"),
            queries=lambda d: d.library.import_queries(home / "queries.jsonl"),
            video=lambda d: d.library.add_videos([home / "short.mp4"]),
        ),
    ]
    return [Script(home / "labelled", steps) for steps in calls]


def backing_up(home):
    def check(library, acknowledged):
        assert all(is_sound(one.path) for one in library.backups()), "a backup is damaged"
        made = sum(one.reason == Reason.MANUAL for one in library.backups())
        assert made > acknowledged.count("backup"), "an acknowledged backup is gone"

    return [
        Script(home / "backed-up", _steps(backup=lambda d: d.library.back_up()), check),
        Script(home / "backed-up", _steps(restore=Desk.restore), check),
    ]


def migrating(home):
    def check(library, acknowledged):
        kept = [one for one in library.backups() if one.reason == Reason.UPGRADE]
        assert kept and is_sound(kept[0].path), "the old format has no sound backup"

    steps = [("migration", Desk.open), ("close", Desk.close)]
    return [Script(home / f"format-{number}", steps, check) for number in range(1, len(MIGRATIONS))]


def erasing(home):
    def check(library, acknowledged):
        if SECRET not in [case.name for case in library.cases()]:
            files = [path for path in library.folder.rglob("*") if path.is_file()]
            left = [path.name for path in files if SECRET.lower().encode() in path.read_bytes().lower()]
            assert not left and not library.removed_cases(), f"the erased case is still in {left}"
            assert [one for one in library.backups() if one.reason == Reason.MANUAL], "the backup went with it"

    return [Script(home / "backed-up", _steps(erase=lambda d: d.library.erase(SECRET)), check)]


def analysing(home):
    def analyse(desk):
        assert desk.library.analyse("long", desk.report).analysis != Analysis.NOT_RUN

    return [Script(home / "filmed", _steps(analyse=analyse))]


def teaching(home):
    return [Script(home / "teachable", _steps(teach=lambda d: d.library.teach("mine", d.report, seconds=0)))]


class Kind(NamedTuple):
    share: float
    """Of the kills. Those that start a model get few."""
    scripts: Callable[[Path], list[Script]]
    needs: tuple[Callable[[Path], None], ...]


KINDS = {
    "editing": Kind(0.36, editing, (make_labelled,)),
    "import": Kind(0.26, importing, (make_labelled,)),
    "backup": Kind(0.14, backing_up, (make_labelled, make_backed_up)),
    "migration": Kind(0.12, migrating, (make_old,)),
    "erase": Kind(0.07, erasing, (make_labelled, make_backed_up)),
    "analysis": Kind(0.03, analysing, (make_filmed,)),
    "teaching": Kind(0.02, teaching, (make_teachable,)),
}
