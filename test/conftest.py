import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from modevo_ros.cli.main import main

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background job starts with Ctrl-C ignored
settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def modevo(capsys):
    """Run the command in this process; gives its status, output and error output."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def start_modevo():
    """Start the command as a process, which ends with the test."""
    started = []

    def start(*words, **options):
        command = [sys.executable, "-m", "modevo_ros", *map(str, words)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen(command, cwd=Path(__file__).parents[1], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
