from argparse import Namespace

import pytest

from scrubline.cli import pictures
from scrubline.domain.collection import Excerpt
from scrubline.domain.errors import FormatError
from scrubline.library import Library
from tests.library.test_exports import add, decode, numbers
from tests.videos import write_video


def test_a_collection_is_saved_by_name_with_a_mask(tmp_path, capsys):
    with Library(tmp_path / "library") as library:
        case = add(library, write_video(tmp_path / "a.mp4"))
        library.create_collection("Teaching", [Excerpt(case.id, 100_000, 200_000)])
    options = Namespace(library=tmp_path / "library", collection="Teaching", out=tmp_path / "out.mp4", as_recorded=True)
    pictures.reel(Namespace(**vars(options), mask=["0,0.5,1,1"]))
    assert numbers(options.out) == [3, 4, 5]
    assert decode(options.out)[0][1][52:].max() < 5
    assert "has not been checked" in capsys.readouterr().err
    with pytest.raises(FormatError, match="four fractions"):
        pictures.reel(Namespace(**vars(options), mask=["0,0,1"]))
