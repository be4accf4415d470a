"""The commands and their arguments. `run` names the function behind each, as `module.function`."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from scrubline import __version__
from scrubline.cli.improving_arguments import add_improving
from scrubline.cli.labelling_arguments import add_labelling
from scrubline.cli.narration_arguments import add_narration
from scrubline.cli.safekeeping_arguments import add_safekeeping
from scrubline.cli.travelling_arguments import add_travelling
from scrubline.cli.video_language_arguments import add_video_language

CASE = "a case's name or id"


def build_parser() -> ArgumentParser:
    common = ArgumentParser(add_help=False)
    common.add_argument(
        "--library", type=Path, metavar="DIR", default=SUPPRESS, help="else $SCRUBLINE_LIBRARY, else your data folder"
    )
    parser = ArgumentParser(
        "scrubline", parents=[common], description="Review surgical video offline. With no command, opens the window."
    )
    parser.add_argument("--version", action="version", version=f"scrubline {__version__}")
    parser.set_defaults(run=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, run: str, summary: str, under: Any = commands) -> ArgumentParser:
        added: ArgumentParser = under.add_parser(name, parents=[common], help=summary, description=summary)
        added.set_defaults(run=run)
        return added

    def on_case(name: str, run: str, summary: str) -> ArgumentParser:
        added = command(name, run, summary)
        added.add_argument("case", metavar="CASE", help=CASE)
        return added

    def group(name: str, summary: str) -> Any:
        return command(name, "", summary).add_subparsers(required=True, metavar="WHAT")

    add = command("add", "cases.add", "add videos and analyse them")
    add.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a video, or a folder of them")
    add.add_argument("--case", metavar="NAME", help="the files are the parts of this one case")
    add.add_argument("--procedure", metavar="NAME", help="without it: unnamed scenes, and a suggestion")
    add.add_argument("--no-analyse", action="store_true")
    add.add_argument("--group", action="store_true", help="group a recorder's files into cases, as the window proposes")
    relink = command("relink", "cases.relink", "find moved videos again by their content")
    relink.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a video, or a folder to look through")
    analyse = on_case("analyse", "cases.analyse", "analyse a case, or resume its analysis")
    analyse.add_argument("--procedure", metavar="NAME", help="set the case's procedure first")
    analyse.add_argument("--full", nargs="*", metavar="TIME", help="make full twins, of the case or from START to END")

    import_ = command("import", "cases.import_files", "import case files, analysed cases and other tools' labels")
    import_.add_argument("paths", nargs="+", type=Path, metavar="FILE")
    import_.add_argument("--case", metavar="NAME", help="import into this case")
    import_.add_argument("--fps", metavar="RATE", help="for frame numbers whose rate is not stated: 25, 29.97 or 1/3")
    tracks = ("phases", "steps", "events", "actions", "transcript", "captions", "notes")
    import_.add_argument("--track", choices=tracks, help="for labels whose file does not say which track they are on")
    export = on_case("export", "documents.export", "write a case file, captions, a table, ELAN or a report")
    export.add_argument("out", type=Path, metavar="OUT", help=".json, .vtt, .srt, .csv, .eaf, .pdf or .scrubline-case")
    export.add_argument("--identified", action="store_true", help="keep names, dates, notes and the videos' paths")
    export.add_argument("--transcript", action="store_true", help="subtitles hold what was said, not the captions")
    still = on_case("still", "pictures.still", "save the frame that is on screen at a time")
    still.add_argument("time", metavar="SECONDS", help="seconds or h:mm:ss; 0 is the first frame")
    still.add_argument("out", type=Path, metavar="OUT.png")
    clip = on_case("clip", "pictures.clip", "save a stretch as H.264, without sound")
    clip.add_argument("start", metavar="START", help="seconds or h:mm:ss")
    clip.add_argument("end", metavar="END")
    reel = command("reel", "pictures.reel", "save a collection's clips as one video")
    reel.add_argument("collection", metavar="COLLECTION")
    for video in (clip, reel):
        video.add_argument("out", type=Path, metavar="OUT.mp4")
    for saving in (export, still, clip, reel):
        saving.add_argument("--as-recorded", action="store_true", help="do not crop, hide or mask the picture")
    for saving in (still, clip, reel):
        saving.add_argument(
            "--mask", action="append", metavar="X0,Y0,X1,Y1", help="also black out this box, in fractions of the frame"
        )

    search = command("search", "search.search", "search one case or the library")
    search.add_argument("turns", nargs="*", metavar="TURN", help="a question in quotes, then any follow-ups")
    search.add_argument("--case", metavar="NAME", action="append", help=f"{CASE}; repeat it for several")
    search.add_argument("--json", action="store_true")
    search.add_argument("--queries", type=Path, metavar="IN.jsonl", help="answer a file of queries")
    search.add_argument("--out", type=Path, metavar="OUT.jsonl")

    command("cases", "cases.list_cases", "list the library's cases")
    on_case("twins", "documents.twins", "print a case's twins as JSON")
    on_case("rename", "cases.rename", "rename a case").add_argument("name", metavar="NAME")
    on_case("remove", "cases.remove", "remove a case; its video files stay")
    command("undo", "cases.undo", "take back the last change to the library")
    command("redo", "cases.redo", "make the change that was last taken back")
    command("sample", "cases.sample", "add the drawn sample case")
    command("doctor", "doctor.doctor", "check this installation; the report holds no patient data")

    teach = command("teach", "teaching.teach", "learn a procedure from this library's labelled cases")
    teach.add_argument("--reanalyse", action="store_true", help="then give its analysed cases the new model's guesses")
    packs = group("procedures", "procedure packs")
    command("list", "teaching.list_procedures", "list the procedures", packs)
    back = command("back", "teaching.go_back", "take back the last teaching, edit or import", packs)
    send = command("export", "teaching.export_procedure", "write a procedure's vocabulary and model", packs)
    for named in (teach, back, send):
        named.add_argument("procedure", metavar="PROCEDURE")
    send.add_argument("out", type=Path, metavar="OUT.scrubline-pack")
    receive = command("import", "teaching.import_procedure", "use a procedure from another library", packs)
    receive.add_argument("path", type=Path, metavar="FILE")

    add_labelling(command, group("labels", "query sets for measuring and training search"))

    models = group("models", "models")
    fetch = command("fetch", "models.fetch", "download and build them: the only use of the network", models)
    large = ("detector", "masks", "depth", "vlm")
    fetch.add_argument(
        "--full", nargs="?", const="auto", choices=("auto", "small", "workstation", "sam3"), help="and full twins' too"
    )
    fetch.add_argument("--only", action="append", choices=large, help="with --full, just this one of its models")
    install = command("install", "deepening.install", "use a transformers folder of your own for full twins", models)
    install.add_argument("role", choices=large)
    install.add_argument("folder", type=Path, metavar="FOLDER")
    install.add_argument("--licence", default="not stated", help="to be recorded in the pack")

    train, evaluate = group("train", "run a training recipe"), group("eval", "measure a recipe on held-out data")
    starter = command("starter", "models.train_starter", "the heads for cholecystectomy", train)
    planner = command("planner", "models.train_planner", "the planner's adapter", train)
    text = command("text-encoder", "models.train_text_encoder", "the text encoder's adapter", train)
    setting = command("privacy", "pictures.train", "the check for pictures from outside the body", train)
    for recipe in (starter, planner, text, setting):
        recipe.add_argument("--out", type=Path, metavar="DIR", required=True)
    planner.add_argument("--further", action="store_true", help="start from the shipped adapter")
    for recipe in (planner, text):
        recipe.add_argument("--steps", type=_positive, help="instead of the recipe's own number")
    left_out = command("starter", "models.evaluate_starter", "leave one video out at a time", evaluate)
    left_out.add_argument("--out", type=Path, metavar="DIR", help="also write the left-out timelines as case files")
    phases = command(
        "phases", "teaching.evaluate", "teach on some of a procedure's cases and test on the rest", evaluate
    )
    phases.add_argument("procedure", nargs="?", metavar="PROCEDURE")
    phases.add_argument("--files", nargs=2, type=Path, metavar=("TRUTH", "PREDICTED"), help="or score these folders")
    phases.add_argument("--steps", action="store_true", help="measure steps, not phases")
    phases.add_argument("--by-surgeon", action="store_true", help="leave each surgeon's cases out together")
    phases.add_argument("--curve", action="store_true", help="also teach on fewer of the cases")
    phases.add_argument("--model", type=str.lower, choices=("probe", "ms-tcn++", "asformer", "asmamba"))
    phases.add_argument("--ribbons", type=Path, metavar="OUT.svg", help="plot true against predicted phases")
    for learning in (teach, phases, starter, left_out):
        learning.add_argument(
            "--minutes", type=_minutes, default=int(learning is teach), help="how long each fit may try networks for"
        )
    for recipe in (starter, left_out, setting):
        recipe.add_argument("data", type=Path, metavar="DATA", help="the folder of public data")
    measure = command("search", "search.evaluate", "recall by kind of query, with ablations", evaluate)
    measure.add_argument("queries", type=Path, metavar="QUERIES.jsonl", help="queries with their answers")
    measure.add_argument("--no-ablations", action="store_true")
    privacy = command("privacy", "pictures.evaluate", "how much of out-of-body footage exports hide", evaluate)
    privacy.add_argument("data", type=Path, metavar="DATA", help="the folder of public data")
    add_narration(command, commands, train)
    add_safekeeping(command)
    twins = command("twins", "deepening.evaluate", "try the full pass's models on labelled frames", evaluate)
    twins.add_argument("data", metavar="DATA", help="a folder laid out as CholecT50, or a procedure labelled here")
    twins.add_argument("--frames", type=_positive, help="how many to use, instead of 200")
    add_travelling(command, commands, models, _positive)
    add_improving(command, models, train, evaluate, _positive)
    add_video_language(command, models, train, evaluate, _positive)
    return parser


def _minutes(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a number of minutes")
    return float(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
