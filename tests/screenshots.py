"""Takes the user guide's pictures, from the drawn sample and made-up labels.

python -m tests.screenshots docs/images
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from PySide6.QtWidgets import QApplication

from scrubline.domain.annotation import Moment, Relevance
from scrubline.domain.spans import Track
from scrubline.library import Library
from scrubline.library.sample import add_sample
from scrubline_desktop import theme
from scrubline_desktop.labelling.session import Tab
from scrubline_desktop.window import Window
from tests.desktop.user import User, pixels_of, write_case
from tests.waiting import Waiter, rest

PHASES = ("preparation", "calot triangle dissection", "clipping and cutting", "gallbladder dissection")
MINUTES = ((2, 14, 3, 11), (3, 19, 4, 9), (2, 11, 2, 13), (4, 16, 5, 8), (1, 9, 3, 10), (3, 12, 2, 7))


def fill(library, folder):
    for number, minutes in enumerate(MINUTES, 1):
        edges = [60 * sum(minutes[:count]) for count in range(len(minutes) + 1)]
        phases = [{"start": edges[n], "end": edges[n + 1], "label": label} for n, label in enumerate(PHASES)]
        fields = {"duration": edges[-1], "phases": phases, "actions": [], "date": f"2026-{number:02}-10"}
        library.import_files([write_case(folder, f"Example {number}", tags=["made up"], **fields)])
    add_sample(library)


def disagree(library, case):
    """Two made-up people judge each phase of the sample, and differ on one for each query."""
    query_set, spans = library.create_query_set("Example queries"), library.timeline(case).spans(Track.PHASES)
    moments = [Moment(case.id, span.start_us, span.end_us) for span in spans]
    for words, right in (("clipping the cystic duct", 2), ("what comes after the clipping?", 3)):
        query = library.write_query(query_set, [words], by="Reader A", case=case)
        for person, chosen in (("Reader A", {right}), ("Reader B", {right, right - 1})):
            for at, moment in enumerate(moments):
                library.judge(query, moment, Relevance.RELEVANT if at in chosen else Relevance.NOT_RELEVANT, by=person)


def save(window, path):
    rest(1.5)
    Image.fromarray(pixels_of(window.grab().toImage())).quantize(dither=Image.Dither.NONE).save(path, optimize=True)


def take(out, dense):
    app = QApplication([])
    theme.apply(app)
    with TemporaryDirectory() as folder, Library(Path(folder, "library")) as library:
        fill(library, Path(folder))
        window = Window(library)
        window.show()
        user = User(Waiter(), window)
        user.activate()
        user.ask("clipping the cystic duct")
        save(window, out / ("window-2x.png" if dense else "window.png"))
        if not dense:
            theme.apply(app, light=True)
            save(window, out / "window-light.png")
            disagree(library, window.state.case)
            window.state.open_case(library.case("Example 4").id)
            user.press("Ctrl+2")
            save(window, out / "library.png")
            user.press("Ctrl+3")
            window.compare_page.tabs.setCurrentIndex(1)
            save(window, out / "charts.png")
            theme.apply(app)
            window.state.person = "Reader A"
            window.labelling.show(Tab.TOGETHER)
            user.wait(lambda: window.label_page.view.differences)
            save(window, out / "label.png")
        window.close()


if __name__ == "__main__":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    take(Path(sys.argv[1]), dense="QT_SCALE_FACTOR" in os.environ)
    if "QT_SCALE_FACTOR" not in os.environ:  # Qt reads the scale once in a process.
        subprocess.run([sys.executable, *sys.orig_argv[1:]], env=os.environ | {"QT_SCALE_FACTOR": "2"}, check=True)
