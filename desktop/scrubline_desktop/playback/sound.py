"""Sound that follows the playhead. Without a device, or without Qt Multimedia, play is silent."""

from __future__ import annotations

import queue
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QIODevice

from scrubline.domain.intervals import SECOND
from scrubline.media.audio import AUDIO_RATE, BYTES_PER_SAMPLE
from scrubline.media.recording import Recording
from scrubline.media.tempo import at_speed
from scrubline_desktop.tasks import Lane, Task, Tasks

if TYPE_CHECKING:
    from PySide6.QtMultimedia import QAudioSink

_BYTES_PER_SECOND = AUDIO_RATE * BYTES_PER_SAMPLE
_BUFFER_BYTES = _BYTES_PER_SECOND // 4
_CHUNK_BYTES = _BYTES_PER_SECOND // 50
_DRIFT_US = 80_000
"""As the listener hears it, whatever the speed."""


class Sound:
    """Sound that falls behind the player's clock is dropped, and sound that runs ahead waits."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._started = False
        self._playing: tuple[QAudioSink, QIODevice, Task] | None = None
        self._chunks: queue.Queue[bytes] = queue.Queue()
        self._start_us = self._taken_bytes = 0

    def keep_up(self, recording: Recording, clock_us: int, speed: float, volume: int) -> None:
        """Call every few milliseconds during play, and `stop` before a jump or a change of speed."""
        if not self._started:
            self._started = True
            self._start(recording, clock_us, speed)
        if not self._playing:
            return
        sink, device, _ = self._playing
        sink.setVolume((volume / 100) ** 2)  # The ear hears amplitude on a curve.
        due_us = (clock_us - self._start_us) / speed
        while not self._chunks.empty() and (free := sink.bytesFree()) >= _CHUNK_BYTES:
            heard_us = (self._taken_bytes - (sink.bufferSize() - free)) * SECOND / _BYTES_PER_SECOND
            if heard_us > due_us + _DRIFT_US:
                break
            chunk = self._chunks.get()
            self._taken_bytes += len(chunk)
            if heard_us > due_us - _DRIFT_US:
                device.write(chunk)

    def stop(self) -> None:
        if self._playing:
            sink, _, reading = self._playing
            reading.cancel()
            sink.reset()
            sink.stop()
        self._started, self._playing = False, None

    def _start(self, recording: Recording, start_us: int, speed: float) -> None:
        sink = _open_sink()
        if sink is None or not (device := sink.start()):
            return
        chunks = self._chunks = queue.Queue(50)
        self._start_us, self._taken_bytes = start_us, 0

        def read(task: Task) -> None:
            for data in at_speed(recording.audio(start_us), speed):
                for at in range(0, len(data), _CHUNK_BYTES):
                    while not task.cancelled.is_set():
                        with suppress(queue.Full):
                            chunks.put(data[at : at + _CHUNK_BYTES], timeout=0.05)
                            break
                if task.cancelled.is_set():
                    return

        # The picture already says why a file cannot be read.
        self._playing = sink, device, self._tasks.run(Lane.SOUND, read, failed=lambda _: None)


def load_sound() -> None:
    """Ahead of the first play, which loading Qt Multimedia and finding the device would hold up."""
    with suppress(ImportError):
        import_module("PySide6.QtMultimedia").QMediaDevices.defaultAudioOutput()


def _open_sink() -> QAudioSink | None:
    try:
        from PySide6.QtMultimedia import QAudioFormat, QAudioSink, QMediaDevices
    except ImportError:  # It links to system libraries that many machines lack.
        return None
    output = QMediaDevices.defaultAudioOutput()
    if output.isNull():
        return None
    layout = QAudioFormat()
    layout.setSampleRate(AUDIO_RATE)
    layout.setChannelCount(2)
    layout.setSampleFormat(QAudioFormat.SampleFormat.Int16)
    sink = QAudioSink(output, layout)
    sink.setBufferSize(_BUFFER_BYTES)
    return sink
