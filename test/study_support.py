"""What the tests of studies share."""

import csv
import time
from pathlib import Path

from modevo_ros.analysis.page import Page
from modevo_ros.analysis.report import sections
from modevo_ros.runs.study import conduct
from modevo_ros.runs.study.job import work_locally

EXAMPLE = Path(__file__).parents[1] / "examples" / "ball_and_beam.py"
SHORT = ["population=10", "episodes=2", "test_episodes=8", "selection.candidates=2", "selection.episodes=2"]


def results(folder):
    """Every run's history and champion, by path."""
    paths = [*folder.glob("runs/*/*/history.csv"), *folder.glob("runs/*/*/champion.json")]
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def table(folder, name, **wanted):
    """The rows of one of a report's CSV files that have these values."""
    rows = csv.DictReader((folder / "report" / f"{name}.csv").read_text().splitlines())
    return [row for row in rows if wanted.items() <= row.items()]


def make_quick(monkeypatch):
    """Do a study's runs in this process, and draw no figures: processes and figures are most of a small one's time."""
    monkeypatch.setattr(
        conduct, "run_locally", lambda jobs, _: ((at, work_locally(job, at)) for at, job in jobs.items())
    )
    monkeypatch.setattr(Page, "figure", lambda page, name, *_: page.file(f"{name}.svg", ""))
    monkeypatch.setattr("modevo_ros.analysis.fitness_plot.save_fitness_plot", lambda folder: None)
    for name in ("line_figure", "dot_figure", "count_figure"):
        monkeypatch.setattr(sections, name, lambda *_, **__: None)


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
