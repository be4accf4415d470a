from xml.etree import ElementTree

import numpy as np
import pytest

from scrubline.cli import main
from scrubline.domain.errors import FormatError
from scrubline.formats.phase_lists import read_phase_lists
from scrubline.learning.phase_metrics import calibration_error, relaxed, strict


def test_the_measures_give_the_reference_values(shared):
    labels, videos = read_phase_lists(shared / "phase-metrics" / "truth", shared / "phase-metrics" / "predicted")
    exact, lenient = strict([*videos.values()]), relaxed([*videos.values()], len(labels))
    found = exact.accuracy.mean, exact.micro_accuracy, exact.edit, *exact.overlap_f1
    assert found == pytest.approx((86.94, 86.06, 18.22, 21.22, 20.05, 14.92), abs=0.005)
    assert [own.mean for own in vars(lenient).values()] == pytest.approx((88.08, 88.15, 87.97, 76.53), abs=0.005)


def test_a_phase_that_is_never_predicted_counts_as_zero():
    scores = strict([(np.array([0, 0, 0, 1]), np.array([0, 0, -1, 0]))])
    assert (scores.precision.mean, scores.recall.mean, scores.jaccard.mean) == pytest.approx((100 / 3, 100 / 3, 25))


def test_calibration_error_is_the_gap_between_confidence_and_being_right():
    assert calibration_error(np.array([0.9] * 4 + [0.5] * 4), np.array([1, 0] * 4, bool)) == pytest.approx(20)


def write_lists(folder, truth, predicted):
    for side, text in (("truth", truth), ("predicted", predicted)):
        (folder / side).mkdir()
        (folder / side / "a<b.txt").write_text(text)
    return folder / "truth", folder / "predicted"


def test_the_command_scores_files_as_people_save_them_and_plots_them(tmp_path, capsys):
    truth = "Frame\tPhase\n" + "".join(f"{n}\t{'Set_Up' if n < 50 else 'A&B'}\n" for n in range(100))
    folders = write_lists(tmp_path, truth, '\ufeffframe;phase\n0;set up\n\n25;"a&b"\n50;a&b\n75;A&B\n;\n')
    assert main(["eval", "phases", "--files", *map(str, folders), "--ribbons", str(tmp_path / "r.svg")], None) == 0
    assert "75.00 ± 0.00" in capsys.readouterr().out
    assert {"a<b", "a&b", "75.0% right"} <= set(ElementTree.parse(tmp_path / "r.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("predicted", "cause"),
    [("0 a\n7 a", "frame 7 has a prediction but no truth"), ("0 a\nwhat", "line 2"), ("0 a\n0 b", "another phase")],
)
def test_a_bad_list_names_its_fault(tmp_path, predicted, cause):
    with pytest.raises(FormatError, match=cause):
        read_phase_lists(*write_lists(tmp_path, "0 a\n1 b", predicted))
