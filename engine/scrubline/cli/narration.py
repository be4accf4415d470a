"""The commands that transcribe, correct transcripts and curate narrated videos."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable

from scrubline.cli.terminal import ProgressLine, row, tell
from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.domain.errors import MediaError, ScrublineError
from scrubline.formats.pairs import PAIRS
from scrubline.formats.speech_corrections import FILE_NAME, corrections
from scrubline.library import Library, default_folder, folders
from scrubline.library.shelf import Shelf


def transcribe(options: Namespace) -> None:
    with Library(options.library) as library:
        case = library.case(options.case)
        count = library.transcribe(case, ProgressLine(), language=options.language)
        if count is None:
            tell(f"{case.name}: nothing to transcribe; it has no sound, or subtitles already cover it")
        else:
            tell(f"{case.name}: {_heard(count)}")


def transcribe_new(library: Library, cases: Iterable[Case]) -> None:
    """After analysis, whose result stands whatever happens here."""
    for case in cases:
        try:
            if count := library.transcribe(case, ProgressLine(), if_needed=True):
                tell(f"{case.name}: {_heard(count)}")
        except ScrublineError as error:
            tell(f"warning: {case.name} was not transcribed: {error}")


def correct(options: Namespace) -> None:
    with Library(options.library) as library:
        changed = library.apply_speech_corrections()
        for heard, meant in library.speech_corrections().items():
            row(heard, meant)
        tell(f"Transcripts changed: {changed}. Your own corrections go in {library.speech_corrections_file}")


def curate(options: Namespace) -> None:
    from scrubline.learning.curation import Curation, TitleWords

    if not options.folder.is_dir():
        raise MediaError(f"{options.folder} is not a folder")
    if not (videos := list(filter(folders.seems_video, folders.walk(options.folder)))):
        raise MediaError(f"the folder {options.folder} holds no video")
    # The library's files are read without opening it, so the window can stay open through a long run.
    library = options.library or default_folder()
    usual = TitleWords.usual(Shelf(library / "procedures").packs)
    words = TitleWords(
        usual.inside if options.in_words is None else options.in_words,
        usual.outside if options.out_words is None else options.out_words,
    )
    language = options.language.strip().lower()
    tally = Curation(options.out, words, corrections(library / FILE_NAME), ProgressLine(), language).run(videos)
    for warning in tally.warnings:
        tell(f"warning: {warning}")
    print(tally)
    if not tally.clips[None]:
        raise MediaError("no clip was kept; the table says which rules dropped them")
    tell(f"The pairs are in {options.out / PAIRS}")


def _heard(count: int) -> str:
    return f"{counted(count, 'sentence')} transcribed" if count else "no speech was heard"
