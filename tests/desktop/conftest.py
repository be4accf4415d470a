import logging
import threading

import pytest

from scrubline_desktop import theme
from scrubline_desktop.window import Window
from tests.desktop.user import User
from tests.videos import write_video


@pytest.fixture(autouse=True)
def no_leaked_threads():
    """It is set up before the window and the library, and so checks after both have closed."""
    before = set(threading.enumerate())
    yield
    started = set(threading.enumerate()) - before
    for thread in started:
        if not isinstance(thread, threading._DummyThread):  # Python cannot join a thread that a C library started.
            thread.join(1)
            assert not thread.is_alive(), f"the thread {thread.name} was left running"


@pytest.fixture(scope="session")
def themed(qapp):
    theme.apply(qapp)


@pytest.fixture
def user(qtbot, themed, library, caplog):
    window = Window(library)
    qtbot.addWidget(window)
    window.show()
    user = User(qtbot, window)
    user.activate()
    yield user
    window.close()
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


@pytest.fixture
def video(tmp_path):
    """20 s at 10 frames a second, each showing its number."""
    return write_video(tmp_path / "first.mp4", 200, rate=10)
