"""A frame marked during fast play reopens on the very same picture, in every kind of file."""

from fractions import Fraction

import numpy as np

from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.library import Library
from scrubline_desktop.window import Window
from tests.desktop.user import User, pixels_of
from tests.media.test_formats import FRAMES, KINDS
from tests.videos import read_number, write_video
from tests.waiting import Waiter

FIRST = 40
"""The frame from which play starts."""


def show(qtbot, library):
    window = Window(library)
    qtbot.addWidget(window)
    window.show()
    user = User(Waiter(), window)  # It waits hundreds of times.
    user.activate()
    return user


def mark_at_speed(user, case, start_us):
    """The picture that was on screen when the key went down."""
    state, player = user.state, user.window.player
    state.open_case(case.id)
    state.seek(start_us)
    user.wait(lambda: state.timeline)
    first = read_number(user.picture())
    user.press("L", "L", "L")
    assert state.speed == 4
    user.wait(lambda: read_number(pixels_of(player.picture.image)) > first)
    seen = pixels_of(player.picture.image)
    user.press("V")
    user.dialog()
    assert np.array_equal(user.picture(), seen), "the picture moved on after the key"
    user.type("look")
    user.press("Return")
    user.activate()
    user.wait(lambda: state.timeline.spans(Track.EVENTS))
    state.set_playing(False)
    return seen


def test_a_frame_marked_at_4x_reopens_on_the_same_picture(qtbot, themed, tmp_path):
    starts_us, seen = {}, {}
    with Library(tmp_path / "library") as library:
        for name, own in KINDS.items():
            settings = {"frames": FRAMES, "rate": 30} | own
            library.add_videos([write_video(tmp_path / name, **settings)], name)
            ticks = [tick for tick in settings.get("ticks", range(FRAMES)) if tick >= 0]
            starts_us[name] = int((ticks[FIRST] - ticks[0]) * SECOND / Fraction(settings["rate"]))
        user = show(qtbot, library)
        try:
            for case in library.cases():
                seen[case.name] = mark_at_speed(user, case, starts_us[case.name])
        finally:
            user.window.close()
    assert seen.keys() == KINDS.keys()

    with Library(tmp_path / "library") as library:
        user = show(qtbot, library)
        try:
            for case in library.cases():
                (event,) = library.timeline(case).spans(Track.EVENTS)
                user.state.open_case(case.id)
                user.state.seek(event.start_us)
                assert np.array_equal(user.picture(), seen[case.name]), case.name
        finally:
            user.window.close()
