"""Two cases playing beside each other, under one control."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from scrubline.domain.alignment import carry, stage_at
from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Case
from scrubline.domain.intervals import clock
from scrubline.domain.spans import OriginKind
from scrubline_desktop import theme
from scrubline_desktop.commands.play import PlayCommand
from scrubline_desktop.comparing.follower import Follower
from scrubline_desktop.comparing.pairing import Pair, Pairing, Side
from scrubline_desktop.comparing.strips import Strips
from scrubline_desktop.playback.pictures import Picture
from scrubline_desktop.playback.player import Player
from scrubline_desktop.playback.state import SPEEDS
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import DOT, Line, Text, action_button, column, frame, icon_button, row
from scrubline_desktop.widgets.controls import Chooser
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.painting import paint_picture
from scrubline_desktop.workspace import Workspace

_NO_VIDEO = ("No video", "This case has labels only. Its phases are still compared below.")
_STEPS = 1000


class Viewer(QWidget):
    """A picture, or why there is none."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.picture: Picture | None = None
        self.setMinimumSize(240, 120)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.heading = Text("", "on-stage-heading", wrap=True, centred=True)
        self._reason = Text("", "on-stage", wrap=True, centred=True)
        self.setLayout(column(None, self.heading, self._reason, None, margins=(40, 0, 40, 0)))

    def present(self, picture: Picture | None, notice: tuple[str, str] | None) -> None:
        picture = None if notice else picture
        for label, text in zip((self.heading, self._reason), notice or ("", ""), strict=True):
            label.setText(text)
        if picture is not self.picture:
            self.picture = picture
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_picture(painter, self.rect(), self.picture.image if self.picture else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._state.set_playing(not self._state.playing)


class Pane(QWidget):
    def __init__(self, state: ViewState, name: str, chosen: Callable[[Case], object]) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._cases: Sequence[Case] = ()
        self.chooser = Chooser(name, lambda index: chosen(self._cases[index]), 22)
        self.viewer = Viewer(state)
        self.phase, self.remark = Line(style="strong"), Line(style="small")
        self._details, self._time = Line(style="small"), Text(style="muted")
        self._time.setFont(theme.font(even_digits=True))
        below = row(self.phase, self.remark, None, self._time, spacing=10)
        self.setLayout(column(row(self.chooser, self._details, None, spacing=12), self.viewer, below))

    def offer(self, cases: Sequence[Case], case: Case | None) -> None:
        self._cases = cases
        current = next((index for index, one in enumerate(cases) if case and one.id == case.id), -1)
        self.chooser.offer([one.name for one in cases], current)
        self.chooser.setEnabled(bool(cases))
        details = (case.date, case.surgeon, sentence_case(case.procedure)) if case else ()
        self._details.setText(DOT.join(filter(None, details)))

    def tell(self, side: Side | None, time_us: int | None, remark: str = "") -> None:
        stage = stage_at(side.stages, time_us) if side and time_us is not None else None
        guess = OriginKind.MODEL.wording if stage and stage.guessed else ""
        self.phase.setText(sentence_case(stage.name) if stage else "")
        self.remark.setText(DOT.join(filter(None, (guess, remark))))
        if stage and time_us is not None:
            self._time.setText(f"{clock(time_us - stage.start_us)} of {clock(stage.end_us - stage.start_us)}")
        else:
            self._time.setText("" if time_us is None else clock(time_us))


class SideBySide(QWidget):
    """The left is the open case on the window's own player, and the right follows it."""

    def __init__(self, workspace: Workspace, player: Player, actions: Actions) -> None:
        super().__init__()
        state = self._state = workspace.state
        self._player = player
        pairing = self.pairing = Pairing(workspace, self)
        self._names: list[str] = []
        self.first = Pane(state, "The open case", pairing.choose_first)
        self.second = Pane(state, "The case to compare it with", pairing.choose_second)
        self.strips = Strips(state, pairing)
        self.phases = Chooser("Go to a phase in both cases", self._go_to_phase, 24)
        self.phases.setPlaceholderText("No phase here")
        self.progress = QSlider(Qt.Orientation.Horizontal)
        self.progress.setRange(0, _STEPS - 1)
        self.progress.setPageStep(_STEPS // 10)
        self.progress.setAccessibleName("How far through the phase")
        self.progress.setToolTip(self.progress.accessibleName())
        self.progress.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The arrow keys already move both cases.
        self.progress.actionTriggered.connect(lambda _: self._go_through(self.progress.sliderPosition()))
        self.play = action_button("play", actions[PlayCommand.PLAY], "round")
        self.swap = icon_button("swap", "Swap sides", pairing.swap)
        self._speed = Chooser("Speed", lambda index: state.set_speed(SPEEDS[index]), 3)
        controls = row(
            action_button("previous-phase", actions[PlayCommand.PREVIOUS_PHASE]),
            self.play,
            action_button("next-phase", actions[PlayCommand.NEXT_PHASE]),
            self.phases,
            self.progress,
            self._speed,
            self.swap,
            spacing=10,
        )
        controls.setStretchFactor(self.progress, 1)
        panes = row(self.first, self.second, spacing=16, margins=(20, 14, 20, 10))
        layout = column(
            panes, frame(column(controls, self.strips, margins=(20, 10, 20, 8)), "strip"), spacing=0, grows=0
        )
        self.setLayout(layout)
        pairing.changed.connect(self._show_cases)
        self._follower = Follower(pairing, workspace.tasks)  # After that, so its signals find the new cases shown.
        for moved in (pairing.moved, player.changed, self._follower.changed):
            moved.connect(self._show_moment)
        state.transport_changed.connect(self._show_transport)
        self._show_transport()

    def _show_cases(self) -> None:
        if not (pair := self.pairing.pair):
            self.first.viewer.present(None, None)
            self.second.viewer.present(None, None)
            return
        self.first.offer(list(self._state.cases.values()), pair.first.case)
        self.second.offer(pair.choices, pair.second.case if pair.second else None)
        having = [dict.fromkeys(stage.name for stage in side.stages) for side in pair.sides]
        self._names = list(having[0] | having[-1])
        only = {(True, False): "  (left only)", (False, True): "  (right only)"}
        titles = [sentence_case(name) + only.get((name in having[0], name in having[-1]), "") for name in self._names]
        self.phases.offer(titles, -1)
        self.phases.setEnabled(bool(titles))
        self.swap.setEnabled(bool(pair.second))
        self._show_transport()

    def _show_moment(self) -> None:
        pairing, now_us, blank = self.pairing, self._state.playhead_us, self._player.notice
        if not (pair := pairing.pair):
            return
        notice = (blank.heading, blank.reason) if blank else None
        self.first.viewer.present(self._player.picture, notice if pair.first.case.parts else _NO_VIDEO)
        self.first.tell(pair.first, now_us)
        self.second.viewer.present(self._follower.picture, self._why_no_second(pair))
        remarks = {
            "No phase in common, so both run by the clock": pair.by_clock,
            "Finished this phase first; waiting": pairing.waiting,
            "Only in this case. Swap sides to play it": pairing.second_us is not None and not pairing.link,
        }
        self.second.tell(pair.second, pairing.second_us, next((text for text, holds in remarks.items() if holds), ""))
        stage = stage_at(pair.first.stages, now_us)
        self.phases.setCurrentIndex(self._names.index(stage.name) if stage else -1)
        if not self.progress.isSliderDown():
            self.progress.setValue(carry(now_us, self._stretch(), (0, _STEPS)))

    def _why_no_second(self, pair: Pair) -> tuple[str, str] | None:
        if not pair.second:
            return "Nothing to compare with yet", "Add or import another case, and it will play here."
        if self.pairing.second_us is None:
            if pair.by_clock:
                return "This case has ended", f"It lasts {clock(pair.second.case.duration_us)}."
            stage = stage_at(pair.first.stages, self._state.playhead_us)
            heading = f"No \u201c{stage.name}\u201d in this case" if stage else "No phase is labelled here"
            return heading, "It joins again at the next phase that both cases have."
        if not pair.second.case.parts:
            return _NO_VIDEO
        if self.pairing.second_us >= (video_us := pair.second.case.video_us):
            return "No video here", f"The video ends at {clock(video_us)}."
        return ("The video cannot be shown", self._follower.failure) if self._follower.failure else None

    def _show_transport(self) -> None:
        self.play.setIcon(theme.icon("pause" if self._state.playing else "play", "on_accent"))
        self._speed.offer([f"{speed:g}\u00d7" for speed in SPEEDS], SPEEDS.index(self._state.speed))

    def _stretch(self) -> tuple[int, int]:
        """What the slider runs through: the phase at the playhead, or else the case."""
        stage = stage_at(self.pairing.pair.first.stages if self.pairing.pair else [], self._state.playhead_us)
        return (stage.start_us, stage.end_us) if stage else (0, self._state.last_us + 1)

    def _go_through(self, step: int) -> None:
        self._state.seek(carry(step, (0, _STEPS), self._stretch()))

    def _go_to_phase(self, index: int) -> None:
        sides = self.pairing.pair.sides if self.pairing.pair else []
        for side, seek in zip(sides, (self._state.seek, self.pairing.seek_second), strict=False):
            if stage := next((stage for stage in side.stages if stage.name == self._names[index]), None):
                seek(stage.start_us)
                return
