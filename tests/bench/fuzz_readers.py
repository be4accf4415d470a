"""Each reader as a user reaches it, and the sound files that its damaged ones are made from."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scrubline.analysis.features import save_features
from scrubline.domain.annotation import Loan, Moment, Pool, Relevance
from scrubline.domain.dates import parse_date
from scrubline.domain.errors import FormatError
from scrubline.domain.plan import parse_plan
from scrubline.domain.spans import Stroke
from scrubline.formats import assignment
from scrubline.formats.archive import write_archive
from scrubline.formats.labels import Source, parse_rate
from scrubline.formats.model_file import MODELS, install_models
from scrubline.formats.pairs import read_pairs
from scrubline.formats.procedure_pack import shipped_packs, write_pack, write_pack_file
from scrubline.formats.speech_corrections import read_corrections
from scrubline.formats.table_times import Times
from scrubline.jobs.progress import ignore_progress
from scrubline.library import Library, policy
from scrubline.media.probe import probe
from scrubline.models.frames import Features
from scrubline.models.heads import Heads, Recogniser
from scrubline.models.packs import MANIFEST, open_pack, read_pack, sha256
from tests import dicom
from tests.cases import OPERATION, write_case
from tests.videos import write_video

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
LARGEST_SEED_BYTES = 40_000


class Reader(NamedTuple):
    read: Callable[[Library, Path], object]
    share: float = 1
    """Of the inputs asked for. A reader that writes to the library costs far more than one that only parses."""


def _import(library, path):
    for outcome in library.import_files([path], fps=25)[:2]:
        library.timeline(outcome.case)


def _import_assignment(library, path):
    for _, moment in library.queue(library.import_assignment(path), by="labeller").waiting:
        library.footage(moment)


def _import_analysed(library, path):
    """Into a library that lacks the case, or little of the file would be used."""
    (outcome,) = library.import_analysed([path])
    library.timeline(outcome.case)
    library.remove(outcome.case)


def _install_models(library, path):
    os.environ["SCRUBLINE_MODELS"] = str(path.parent / "models")
    shutil.rmtree(path.parent / "models", ignore_errors=True)
    for role in install_models(path, ignore_progress):
        open_pack(role)


def _times(library, path):
    cells = path.read_text("utf-8", "replace").split("|")
    for cell in cells:
        parse_date(cell)
        for unit in ("", "ms", "frames", "h:mm"):
            with Source(path).at("a cell"):
                Times(cells, lambda: parse_rate(25)).read(cell, unit)


def _policy(library, path):
    """A policy that cannot be read must forbid exports, and erase nothing."""
    policy.PATH, usual = path, policy.PATH
    try:
        rules = policy.read_policy()
    finally:
        policy.PATH = usual
    if rules.problem:
        assert rules.retention_days is None
        raise FormatError(rules.refusal(identified=False) or "")


READERS = {
    "case files": Reader(_import),
    "other tools' labels": Reader(lambda library, path: library.preview_import([path], fps=25), 4),
    "tables": Reader(_import),
    "subtitles": Reader(_import),
    "query files": Reader(Library.import_queries),
    "pairs": Reader(lambda _, path: read_pairs(path)),
    "speech corrections": Reader(lambda _, path: read_corrections(path)),
    "procedure packs": Reader(Library.import_procedure),
    "procedure models": Reader(lambda _, path: Heads.load(path)),
    "assignments": Reader(_import_assignment),
    "results": Reader(Library.import_results),
    "analysed cases": Reader(_import_analysed),
    "files of models": Reader(_install_models),
    "policy": Reader(_policy),
    "plans": Reader(lambda _, path: parse_plan(path.read_text("utf-8", "replace"))),
    "times": Reader(_times, 2),
    "model manifests": Reader(lambda _, path: read_pack(path.parent)),
    "containers": Reader(lambda _, path: probe(path), 2),
    "DICOM": Reader(lambda _, path: probe(path)),
}


def make_seeds(folder):
    """By reader, the paths of its sound files. Each is tried in a library like `folder / "library"`."""

    def text(name, content):
        (folder / name).write_text(content, "utf-8")
        return folder / name

    def exported(*suffixes):
        for suffix in suffixes:
            library.export_case("one", folder / f"out{suffix}")
        return [folder / f"out{suffix}" for suffix in suffixes]

    said = [{"start": 5, "end": 9, "text": "The duct is clipped."}, {"start": 9, "end": 12, "text": "Now cut."}]
    case = write_case(folder / "one.json", **OPERATION, transcript=said, video="absent.mp4", date="2020-01-02")
    answer = {"case": "one", "start": 410, "end": 440}
    queries = text("q.jsonl", json.dumps({"id": 1, "case": "one", "turns": ["a clip"], "answers": [answer]}) + "\n")
    with Library(folder / "library") as library:
        library.import_files([case])
        library.draw("one", 10**6, [Stroke(((0.1, 0.1), (0.5, 0.5)))], "here")
        (query,) = library.import_queries(queries)
        moment, lent = Moment(query.case_id, 0, 10**6), Moment("0123456789ab", 0, 10**6)
        library.judge(query, moment, Relevance.RELEVANT, by="labeller")
        library.export_results("q", results := folder / "a.scrubline-results", by="labeller")
        clip = write_video(folder / "0123456789abcdef.mp4", 3)
        sent = assignment.Assignment(
            query_set=library.query_set("q"),
            queries=[query],
            pools=[Pool(query.id, (moment, lent))],
            loans=[Loan(lent, clip.name)],
            sizes={clip.name: clip.stat().st_size},
        )
        assignment.write_assignment(sent, folder, folder / "a.scrubline-assignment")
        (sent,) = library.import_files([write_case(folder / "sent.json", "sent", **OPERATION | {"video": clip.name})])
        library.draw("sent", 0, [Stroke(((0.1, 0.1), (0.5, 0.5)))], "here")
        cache = library.folder / "cache" / "features" / sent.case.parts[0].content_id / "a-b-c-0-0-1000-1000-2000000"
        cache.mkdir(parents=True)
        save_features(cache / "000000.npz", Features(np.ones((1, 8), np.float16), np.ones((1, 49, 8), np.int8)))
        library.export_analysed("sent", folder / "a.scrubline-case")
        library.remove("sent")
        seeds = {
            "case files": [case, *exported(".json")],
            "other tools' labels": [*exported(".eaf"), *_samples(folder)],
            "tables": [*exported(".csv"), _workbook(folder), text("t.tsv", "Start\tEnd\tPhase\n0:05\t1:10\tprep\n")],
            "subtitles": [*exported(".vtt", ".srt"), *sorted(SHARED.glob("formats/subtitles/*"))],
        }
    write_pack(shipped_packs()[0], None, folder)
    write_pack_file(folder, folder / "a.scrubline-pack")
    weights = text("model.onnx", "weights")
    manifest = {"source": "own", "licence": "own", "width": 8, "sha256": {weights.name: sha256(weights)}}
    members = {MANIFEST: json.dumps(manifest).encode(), weights.name: weights}
    write_archive(folder / "a.scrubline-models", MODELS, ((f"depth/{name}", one) for name, one in members.items()))
    pair = {"video": "a.mp4", "start": 1, "end": 2.5, "text": "cut", "crop": [0, 0, 1, 1]}
    kinds = {".mp4": "libx264", ".mkv": "libx264", ".ts": "libx264", ".avi": "mpeg4", ".mpg": "mpeg2video"}
    seeds |= {
        "query files": [queries],
        "pairs": [text("pairs.jsonl", json.dumps(pair) + "\n")],
        "speech corrections": [text("s.csv", 'heard,meant\ncystic duck,cystic duct\n"a, b",c 2\n')],
        "procedure packs": [folder / "a.scrubline-pack"],
        "procedure models": [_heads(folder)],
        "assignments": [folder / "a.scrubline-assignment"],
        "results": [results],
        "analysed cases": [folder / "a.scrubline-case"],
        "files of models": [folder / "a.scrubline-models"],
        "policy": [text("policy.toml", 'exports = "de-identified"\nretention_days = 365\nnotice_days = 14\n')],
        "plans": [text("plan", "new last [cut = scissors/cut/duct] between first [clip = clip] and that in [chole]")],
        "times": [text(f"time{n}", one) for n, one in enumerate(("75", "1:15.5", "0:01:15:12", "1h 2m 3s", "1 200"))],
        "model manifests": [text(MANIFEST, json.dumps(manifest))],
        "containers": [write_video(folder / f"v{suffix}", 14, codec=codec) for suffix, codec in kinds.items()],
        "DICOM": [
            dicom.wrap(write_video(folder / "d.mp4", 14), folder / "a.dcm", fragment_bytes=1000),
            dicom.write_jpegs(folder / "b.dcm", 3, FrameTime=40),
        ],
    }
    return {name: list(map(str, paths)) for name, paths in seeds.items()}


def _samples(folder):
    """Other tools' own files, where the research data is at hand. Long ones are cut short."""
    found = [path for path in sorted(SHARED.glob("formats/**/*.*")) if path.parent.name != "subtitles"]
    found += sorted(SHARED.glob("cholect50-frames/labels/*.json"))[:1]
    for number, path in enumerate(found):
        data = path.read_bytes()
        if len(data) > LARGEST_SEED_BYTES and path.suffix == ".json":
            whole = json.loads(data)
            if isinstance(whole, dict):
                whole["annotations"] = dict(list(whole["annotations"].items())[:20])
            data = json.dumps(whole[:20] if isinstance(whole, list) else whole).encode()
        elif path.suffix in (".txt", ".csv"):
            data = b"\n".join(data.split(b"\n")[:60])
        if 0 < len(data) <= LARGEST_SEED_BYTES and path.suffix != ".xsd":
            (own := folder / str(number)).mkdir()
            for beside in path.parent.glob("[pv]*.csv"):
                shutil.copyfile(beside, own / beside.name)
            (own / path.name).write_bytes(data)
            yield own / path.name


def _workbook(folder):
    import openpyxl

    book = openpyxl.Workbook()
    for row in (("start", "end", "label"), (0, 40.5, "preparation"), ("0:41", "1:10", "clipping")):
        book.active.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def _heads(folder):
    (path := folder / "small.safetensors").write_bytes(Heads("a", ["b"], Recogniser(np.eye(4), 0.5), {}).to_bytes())
    return path
