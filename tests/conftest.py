import gc
import os
from pathlib import Path

import pytest

from scrubline.domain.errors import ModelError
from scrubline.library import Library
from scrubline.models.packs import STANDARD, open_pack

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every worker compiles the engine anew.

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Importing torch and transformers makes a million lasting objects, which every collection would go through."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        lacking("the research data in ../shared is not here")
    return SHARED


@pytest.fixture(scope="session")
def models():
    try:
        return {role: open_pack(role) for role in STANDARD}
    except ModelError as error:
        lacking(str(error))


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library") as opened:
        yield opened
