"""Word errors on composed speech, and what is written for noise: python -m tests.bench.narration"""

import resource
import tempfile
from pathlib import Path

import numpy as np

from scrubline.domain.spans import Track
from scrubline.library import Library
from tests.narrated import RATE, noises, sound_of, word_error_rate, write_narrated

SCRIPT = (
    "Today we show a laparoscopic cholecystectomy.",
    "The first trocar goes in below the umbilicus.",
    "My assistant lifts the gallbladder over the liver.",
    "We open the peritoneum with the hook.",
    "Now the critical view of safety is clear.",
    "I place two clips on the cystic duct.",
    "The cystic artery is divided with scissors.",
    "There is some bleeding, so please give me suction.",
    "The specimen goes into the bag.",
    "In cataract surgery we begin with a small incision.",
    "The capsulorhexis should be round and well centered.",
    "Finally we check the anastomosis for a leak.",
)
SECONDS = 8 * len(SCRIPT)


def main():
    speech, noise = sound_of(SECONDS, {8 * n + 1: line for n, line in enumerate(SCRIPT)}), noises(SECONDS)
    theatre = noise["beeps"] + noise["suction"]
    theatre *= np.std(speech[np.abs(speech) > 0.01]) / np.std(theatre) / 10 ** (15 / 20)
    sounds = {"speech": speech, "speech 15 dB over beeps and suction": speech + theatre, "silence": 0 * speech, **noise}
    with tempfile.TemporaryDirectory() as folder, Library(Path(folder) / "library") as library:
        shipped = library.speech_corrections()
        for name, sound in sounds.items():
            (added,) = library.add_videos([write_narrated(Path(folder) / f"{name}.mp4", sound)])
            before = _cpu_seconds()
            count = library.transcribe(added.case)
            print(f"{name}: {count} sentences from {len(sound) // RATE} s, {_cpu_seconds() - before:.1f} s of CPU")
            for title, table in (("uncorrected", {}), ("corrected", shipped)) if count else ():
                library.set_speech_corrections(table)
                heard = " ".join(span.entry.label for span in library.timeline(added.case).spans(Track.TRANSCRIPT))
                print(f"  {title}: {word_error_rate(' '.join(SCRIPT), heard):.1%} of words wrong: {heard}")


def _cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    main()
