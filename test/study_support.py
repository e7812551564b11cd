"""What the tests of studies share."""

import time
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "ball_and_beam.py"
SHORT = ["population=10", "episodes=2", "test_episodes=8", "selection.candidates=2", "selection.episodes=2"]


def results(folder):
    """Every run's history and champion, by path."""
    paths = [*folder.glob("runs/*/*/history.csv"), *folder.glob("runs/*/*/champion.json")]
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def task_with(folder, body):
    """The example task, with `body` run whenever a generation of 10 is scored. It sees `self` and `os`."""
    file = folder / "task.py"
    hook = f"    def terms(self, tally):\n        if tally['steps'].shape[0] == 10:\n            {body}\n"
    file.write_text(EXAMPLE.read_text().replace("    def terms(self, tally):\n", hook) + "\nimport os, time\n")
    return file
