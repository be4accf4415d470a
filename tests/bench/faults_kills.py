"""Killing a process in the middle of a script of calls, and judging the library that it leaves.

A run that nobody disturbs gives the state after each call. A killed run must leave the state of its last acknowledged
call, or of the one that it was in, and going on from there must give the state that the undisturbed run had.
"""

import ctypes
import os
import shutil
import signal
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from tests.bench.faults_process import Child, apart
from tests.bench.faults_scripts import Desk, state_of

ORPHAN_SECONDS = 5
_PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Tally:
    inside: Counter = field(default_factory=Counter)
    """By call, the kills that came after it began and before it returned."""
    late: int = 0
    applied: int = 0
    """Kills inside a call whose change was whole already."""
    workers: int = 0
    faults: list = field(default_factory=list)


def play(say, script, folder, watch=False):
    """Says where it is as (call, stage). A call is acknowledged by saying that the next has begun."""
    desk, heard = Desk(folder), set()

    def reach(number, stage=""):
        if (number, stage) not in heard:
            heard.add((number, stage))
            say({"at": (number, stage), "time": time.monotonic()})

    for number, (name, call) in enumerate(script.steps):
        reach(number)
        desk.report = lambda one, number=number: reach(number, one.stage + " (end)" * (one.fraction == 1))
        call(desk)
        if watch and name != "close":
            say({"time": time.monotonic()})
            say({"state": state_of(desk.library)})
    reach(len(script.steps))


def recover(script, folder, acknowledged, states):
    """Whether the call that was cut off had taken effect."""
    last = len(states) - 1
    before, after = (states[min(max(0, number), last)] for number in (acknowledged - 1, acknowledged))
    (desk := Desk(folder)).open()
    found = state_of(desk.library)
    assert found in (before, after), f"an acknowledged change was lost, or part of one was kept: {found}"
    if found != after:
        script.steps[acknowledged][1](desk)
        assert state_of(desk.library) == after, f"going on gave another result: {state_of(desk.library)}"
    script.check(desk.library, [name for name, _ in script.steps[:acknowledged]])
    return found != before


def kill_often(script, count, random, folder, tally):
    """Until `count` kills have landed inside a call. Each picks a stage of a call, and then a moment in it."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans come to this process, which can time them.
    said, code = Child(play, script, _copy(script, folder), True).finish()
    assert code == 0, said[-1]
    states = [one["state"] for one in said if "state" in one]
    seconds = {
        tuple(one["at"]): following["time"] - one["time"]
        for one, following in pairwise(said)
        if "at" in one and script.steps[one["at"][0]][0] not in script.spared
    }
    wanted = tally.inside.total() + count
    while tally.inside.total() < wanted:
        stage = random.choice(list(seconds))
        child, heard = Child(play, script, _copy(script, folder)), []
        while (message := child.hear()) and "at" in message:
            heard.append(message)
            if tuple(message["at"]) == stage or message["at"][0] > stage[0]:
                time.sleep(random.random() * seconds[stage])
                break
        child.kill()
        said, code = child.finish()
        if failed := [one["failed"] for one in (message or {}, *said) if "failed" in one]:
            raise AssertionError(failed[0])
        for one, following in pairwise(heard := heard + said):
            if tuple(one["at"]) in seconds:  # The machine's pace changes.
                seconds[tuple(one["at"])] = (seconds[tuple(one["at"])] + following["time"] - one["time"]) / 2
        acknowledged = heard[-1]["at"][0]
        name = script.steps[acknowledged][0] if acknowledged < len(script.steps) else None
        is_inside = code == -signal.SIGKILL and name not in (None, *script.spared)
        tally.inside.update([name] * is_inside)
        tally.late += not is_inside
        try:
            tally.workers += _orphans(child.pid)
            tally.applied += apart(recover, script, folder, acknowledged, states) and is_inside
        except AssertionError as error:
            tally.faults.append(f"after a kill in {name}: {error}")


def _copy(script, folder):
    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(script.start, folder)


def _orphans(group):
    """How many workers the killed process left. They must end by themselves."""
    deadline, ended = time.monotonic() + ORPHAN_SECONDS, 0
    try:
        while time.monotonic() < deadline:
            ended += bool(os.waitpid(-group, os.WNOHANG)[0])
            time.sleep(0.005)
        os.killpg(group, signal.SIGKILL)
        raise AssertionError(f"a worker lived on for {ORPHAN_SECONDS} s")
    except ChildProcessError:
        return ended
