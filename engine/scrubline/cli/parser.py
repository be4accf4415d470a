"""The commands and their arguments, in the order in which `--help` lists them. It must stay quick to import."""

from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path

from scrubline import __version__
from scrubline.cli.group import AS_RECORDED, CASE, Group, add_language, add_library, add_minutes, positive
from scrubline.cli.parser_models import add_evaluation, add_models, add_training


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "scrubline", description="Review surgical video offline. With no command, opens the window."
    )
    add_library(parser)
    parser.add_argument("--version", action="version", version=f"scrubline {__version__}")
    parser.set_defaults(run=None)
    top = Group(parser, "COMMAND", required=False)
    for add_family in (_add_intake, _add_reading, _add_exports, _add_changes, _add_safekeeping, _add_teaching):
        add_family(top)
    _add_labelling(top.group("labels", "query sets for measuring and training search"))
    add_models(top.group("models", "fetch, move and take back models"))
    add_training(top.group("train", "run a training recipe"))
    add_evaluation(top.group("eval", "measure a recipe on held-out data"))
    return parser


def _add_intake(top: Group) -> None:
    add = top.command("add", "cases.add", "add videos and analyse them", worker="scrubline.analysis.pipeline")
    add.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a video, or a folder of them")
    add.add_argument("--case", metavar="NAME", help="the files are the parts of this one case")
    add.add_argument("--procedure", metavar="NAME", help="without it: unnamed scenes, and a suggestion")
    less = add.add_mutually_exclusive_group()
    less.add_argument("--no-analyse", action="store_true", help="only add them")
    less.add_argument("--first-look", action="store_true", help="stop at a searchable timeline, without actions")
    add.add_argument("--group", action="store_true", help="group a recorder's files into cases, as the window proposes")
    relink = top.command("relink", "cases.relink", "find moved videos again by their content")
    relink.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a video, or a folder to look through")
    analyse = top.on_case("analyse", "cases.analyse", "analyse a case, or resume its analysis")
    analyse.add_argument("--procedure", metavar="NAME", help="set the case's procedure first")
    analyse.add_argument("--full", nargs="*", metavar="TIME", help="make full twins, of the case or from START to END")

    import_ = top.command("import", "cases.import_files", "import case files, analysed cases and other tools' labels")
    import_.add_argument("paths", nargs="+", type=Path, metavar="FILE")
    import_.add_argument("--case", metavar="NAME", help="import into this case")
    import_.add_argument("--fps", metavar="RATE", help="for frame numbers whose rate is not stated: 25, 29.97 or 1/3")
    tracks = ("phases", "steps", "events", "actions", "transcript", "captions", "notes")
    import_.add_argument("--track", choices=tracks, help="for labels whose file does not say which track they are on")
    add_language(top.on_case("transcribe", "narration.transcribe", "write down what is said in a case, or resume"))
    top.command("sample", "cases.sample", "add the drawn sample case")

    summary = "analyse the videos that arrive in a folder, and write each as an analysed case"
    watch = top.command("watch", "travelling.watch", summary)
    watch.add_argument("folder", type=Path, metavar="FOLDER")
    watch.add_argument("--out", type=Path, metavar="DIR", required=True, help="it will hold identified patient data")
    watch.add_argument("--procedure", metavar="NAME", default="", help="without it: unnamed scenes, and a suggestion")
    watch.add_argument("--once", action="store_true", help="end when no file is waiting")
    watch.add_argument("--settle", type=positive, metavar="SECONDS", help="how long a file must not grow, if not 60")
    failures = watch.add_mutually_exclusive_group()
    failures.add_argument("--failures", action="store_true", help="only print the files that failed, and why")
    failures.add_argument("--retry", action="store_true", help="try the files that failed again")


def _add_reading(top: Group) -> None:
    search = top.command(
        "search", "search.search", "search one case or the library", worker="scrubline.search.language:load"
    )
    search.add_argument("turns", nargs="*", metavar="TURN", help="a question in quotes, then any follow-ups")
    search.add_argument("--case", metavar="NAME", action="append", help=f"{CASE}; repeat it for several")
    search.add_argument("--json", action="store_true", help="print every result as JSON")
    search.add_argument("--queries", type=Path, metavar="IN.jsonl", help="answer a file of queries")
    search.add_argument("--out", type=Path, metavar="OUT.jsonl", help="where the answers to --queries go")
    top.command("cases", "cases.list_cases", "list the library's cases")
    top.on_case("twins", "documents.twins", "print a case's twins as JSON")
    caption = top.on_case("caption", "video_language.caption", "choose what writes a case's captions, and print them")
    caption.add_argument("--by", choices=("twin", "vlm", "captioner"), help="without it, they are only printed")
    caption.add_argument("--between", nargs=2, metavar=("START", "END"), help="seconds or h:mm:ss")


def _add_exports(top: Group) -> None:
    export = top.on_case("export", "documents.export", "write a case file, captions, a table, ELAN or a report")
    export.add_argument("out", type=Path, metavar="OUT", help=".json, .vtt, .srt, .csv, .eaf, .pdf or .scrubline-case")
    export.add_argument("--identified", action="store_true", help="keep names, dates, notes and the videos' paths")
    export.add_argument("--transcript", action="store_true", help="subtitles hold what was said, not the captions")
    still = top.on_case("still", "pictures.still", "save the frame that is on screen at a time")
    still.add_argument("time", metavar="SECONDS", help="seconds or h:mm:ss; 0 is the first frame")
    still.add_argument("out", type=Path, metavar="OUT.png")
    clip = top.on_case("clip", "pictures.clip", "save a stretch as H.264, without sound")
    clip.add_argument("start", metavar="START", help="seconds or h:mm:ss")
    clip.add_argument("end", metavar="END")
    reel = top.command("reel", "pictures.reel", "save a collection's clips as one video")
    reel.add_argument("collection", metavar="COLLECTION")
    for video in (clip, reel):
        video.add_argument("out", type=Path, metavar="OUT.mp4")
    for saving in (export, still, clip, reel):
        saving.add_argument("--as-recorded", action="store_true", help=AS_RECORDED)
    for saving in (still, clip, reel):
        saving.add_argument(
            "--mask", action="append", metavar="X0,Y0,X1,Y1", help="also black out this box, in fractions of the frame"
        )


def _add_changes(top: Group) -> None:
    top.on_case("rename", "cases.rename", "rename a case").add_argument("name", metavar="NAME")
    top.on_case("remove", "cases.remove", "remove a case; its video files stay")
    top.command("undo", "cases.undo", "take back the last change to the library")
    top.command("redo", "cases.redo", "make the change that was last taken back")
    summary = "apply the library's speech-corrections.csv to its transcripts, and print the table"
    top.command("speech-corrections", "narration.correct", summary)


def _add_safekeeping(top: Group) -> None:
    backup = top.command("backup", "safekeeping.back_up", "back up the library now, inside its own folder")
    backup.add_argument("--list", action="store_true", help="only list the backups, newest first")
    restore = top.command(
        "restore", "safekeeping.restore", "set the library's present state aside, and go back to a backup"
    )
    restore.add_argument("backup", nargs="?", metavar="BACKUP", help="its name, or the start of it; else the newest")
    top.command("check", "safekeeping.check", "read the whole library, and rebuild damaged indices and caches")
    erase = top.command(
        "erase", "safekeeping.erase", "erase cases for good, from the backups too; videos are not touched"
    )
    erase.add_argument("cases", nargs="*", metavar="CASE", help="a present or removed case's name or id")
    erase.add_argument("--removed", action="store_true", help="every case that has been removed")
    erase.add_argument("--yes", action="store_true", help="do not ask first")
    audit = top.command(
        "audit", "safekeeping.audit", "print who opened, edited, exported or erased which case, and when"
    )
    audit.add_argument("--case", metavar="ID", help="only this case's entries")
    top.command(
        "policy", "safekeeping.policy", "print the administrator's policy, and the cases that it will soon erase"
    )
    top.command("doctor", "doctor.doctor", "check this installation; the report holds no patient data")


def _add_teaching(top: Group) -> None:
    teach = top.command("teach", "teaching.teach", "learn a procedure from this library's labelled cases")
    teach.add_argument("--reanalyse", action="store_true", help="then give its analysed cases the new model's guesses")
    add_minutes(teach, 1)
    packs = top.group("procedures", "procedure packs")
    packs.command("list", "teaching.list_procedures", "list the procedures")
    back = packs.command("back", "teaching.go_back", "take back the last teaching, edit or import")
    send = packs.command("export", "teaching.export_procedure", "write a procedure's vocabulary and model")
    for named in (teach, back, send):
        named.add_argument("procedure", metavar="PROCEDURE")
    send.add_argument("out", type=Path, metavar="OUT.scrubline-pack")
    receive = packs.command("import", "teaching.import_procedure", "use a procedure from another library")
    receive.add_argument("path", type=Path, metavar="FILE")


def _add_labelling(labels: Group) -> None:
    def on_set(name: str, run: str, summary: str) -> ArgumentParser:
        added = labels.command(name, f"labelling.{run}", summary)
        added.add_argument("set", metavar="SET", help="a query set's name or id")
        return added

    labels.command("list", "labelling.list_sets", "list the query sets")
    receive = labels.command("import", "labelling.import_file", "import a query file, an assignment or its results")
    receive.add_argument("path", type=Path, metavar="FILE", help=".jsonl, .scrubline-assignment or .scrubline-results")

    draft = on_set("draft", "draft", "draft queries for a person to accept; makes the set if there is none")
    draft.add_argument("cases", nargs="+", metavar="CASE", help=CASE)
    draft.add_argument("--most", type=int, default=20, metavar="N", help="for each case (default: 20)")
    draft.add_argument("--seed", type=int, default=0, metavar="N", help="another seed gives other drafts")

    assign = on_set("assign", "assign", "write an assignment, with its clips, for another machine")
    assign.add_argument("out", type=Path, metavar="OUT.scrubline-assignment")
    assign.add_argument("--as-recorded", action="store_true", help=AS_RECORDED)
    results = on_set("results", "results", "write one person's judgements, to send back")
    results.add_argument("out", type=Path, metavar="OUT.scrubline-results")
    agreement = on_set("agreement", "agreement", "how well each two people agree")
    agreement.add_argument("--tolerance", metavar="SECONDS", help="how far apart two boundaries may lie")
    freeze = on_set("freeze", "freeze", "keep a version of the set, split by case")
    freeze.add_argument("name", nargs="?", default="", metavar="NAME", help="else v1, v2 and so on")
    for signed in (results, freeze):
        signed.add_argument("--by", required=True, metavar="NAME", help="who is labelling")

    export = on_set("export", "export", "write a frozen version's queries and answers")
    export.add_argument("out", type=Path, metavar="OUT", help="ending in .jsonl, .csv or .qrels")
    export.add_argument("--identified", action="store_true", help="give cases by name, not by id")
    for frozen in (export, on_set("eval", "evaluate", "how search does on a frozen version, by kind")):
        frozen.add_argument("--version", metavar="NAME", help="else the latest")
        frozen.add_argument("--split", choices=("train", "validation", "test"), help="else all three")
