"""The fault harness, briefly (docs/reliability.md). It forks, so it runs apart from the threads of the other tests."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the harness needs Linux")


def run(module, *arguments):
    command = [sys.executable, "-m", f"tests.bench.{module}", *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_damaged_files_are_read_or_refused():
    run("fuzz", "--inputs", "8")


def test_kills_lose_nothing(models):
    kinds = ("editing", "import", "backup", "migration", "erase", "analysis")
    assert "7 kills inside a call, 0 faults" in run("faults", "--kills", "5", "--only", *kinds)


def test_troubles_are_named_and_lose_nothing(models):
    run("faults_troubles", "--only", "full_disk", "read_only", "killed_worker")
