"""What macOS and Windows lack, taken away here: PyBullet, POSIX's modules and signals, `fork` and a UTF-8 console."""

import json
import os
import subprocess
import sys
from pathlib import Path

from modevo_ros.files.writing import write_file

ROOT = Path(__file__).parents[1]

# Python runs this at the start of each process, workers too.
SITECUSTOMIZE = """
import multiprocessing, os, signal, sys, warnings

sys.modules.update(dict.fromkeys(["pybullet", "rclpy", "fcntl", "termios", "tty", "pty", "pwd", "grp", "resource"]))
for name in ("fork", "forkpty", "openpty", "killpg", "setsid", "getpgid", "sched_getaffinity", "getloadavg"):
    vars(os).pop(name, None)
for name in ("SIGHUP", "SIGQUIT", "SIGTSTP", "SIGTTIN", "SIGALRM", "SIGPIPE", "SIGUSR1", "alarm", "setitimer"):
    vars(signal).pop(name, None)
multiprocessing.set_start_method("spawn")
warnings.filterwarnings("error", category=EncodingWarning, module="modevo_ros")
"""
COMMANDS = """
import json, sys
from modevo_ros.cli.main import main

print("statuses", *[main(words.split()) for words in json.loads(sys.argv[1])])
"""
SMALL = "generations=2 population=10 test_episodes=5 selection.episodes=4"


def run_elsewhere(folder, *commands):
    """Return each command's exit status, and all that they printed."""
    (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)]),
        "PYTHONIOENCODING": "cp1252",
        "PYTHONWARNDEFAULTENCODING": "1",
    }
    command = [sys.executable, "-c", COMMANDS, json.dumps(commands)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return [int(word) for word in done.stdout.rpartition("statuses")[2].split()], done.stdout + done.stderr


def test_the_commands_work(tmp_path):
    statuses, printed = run_elsewhere(
        tmp_path,
        f"evolve cartpole {SMALL} --out 走行",
        f"evolve cartpole {SMALL} generations=3 --out 走行",
        "evaluate 走行",
        "replay 走行 steps=20 --out episode.png",
        "export 走行 --out c",
        f"study cartpole {SMALL} seeds=2 --workers 2 --out study",
    )
    assert statuses == [0] * 6, printed
    assert "Run folder: 走行" in printed
    assert len(list(tmp_path.glob("study/**/champion.json"))) == 2


def test_what_cannot_work_says_what_it_needs(tmp_path):
    statuses, printed = run_elsewhere(
        tmp_path,
        "evaluate cartpole --backend pybullet",
        "study nolfi",
        "emulate",
        "calibrate --port COM3 --out tables",
        "launch run_cartpole",
    )
    assert statuses == [2] * 5, printed
    assert printed.count("conda install -c conda-forge pybullet") == printed.count("for which it needs Linux") == 2
    assert "add tests.pybullet=0" in printed
    assert "The nodes need rclpy" in printed


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    path, replace, refusals = tmp_path / "checkpoint.json", Path.replace, [PermissionError(13, "In use")] * 2

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    path.write_text("old")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_file(path, "new")
    assert (path.read_text(), refusals) == ("new", [])
