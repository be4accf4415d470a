"""Forked children, which start in a millisecond because the parent has done the imports.

The parent must open no database and start no thread, since a child would inherit neither in working order.
"""

import json
import os
import select
import signal
import sys
import traceback

SILENCE_SECONDS = 300


class Child:
    """Runs `work(say, *args)`. What it says reaches the parent whole or not at all, even if it is then killed."""

    def __init__(self, work, *args):
        self._pipe, out = os.pipe()
        self._unread = b""
        sys.stdout.flush()
        self.pid = os.fork()
        if not self.pid:
            code = 1
            try:
                os.setpgid(0, 0)  # So that its workers can be told from everyone else's.
                work(lambda message: os.write(out, f"{json.dumps(message)}\n".encode()), *args)
                code = 0
            except BaseException:
                os.write(out, f"{json.dumps({'failed': traceback.format_exc()[-3000:]})}\n".encode())
            finally:
                os._exit(code)
        os.close(out)

    def hear(self, seconds=SILENCE_SECONDS):
        """The next message, or None at the end. Raises `TimeoutError` if there is neither."""
        while b"\n" not in self._unread:
            if not select.select([self._pipe], [], [], max(0, seconds))[0]:
                raise TimeoutError
            if not (data := os.read(self._pipe, 1 << 16)):
                return None
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return json.loads(line)

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)

    def finish(self):
        """All that it has yet to say, and its exit code. One that falls silent is killed."""
        said = []
        try:
            said.extend(iter(self.hear, None))
        except TimeoutError:
            self.kill()
        os.close(self._pipe)
        return said, os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def apart(function, *args):
    """Call it in a child. What fails there is an `AssertionError` here."""
    said, code = Child(lambda say: say({"value": function(*args)})).finish()
    assert code == 0, said[-1]["failed"] if said else f"it ended with {code}"
    return said[-1]["value"]


def cpu_seconds():
    return sum(os.times()[:4])
