"""A user's task: from a file or an entry point, through every command, and refused early when it is wrong."""

import hashlib
import json
import os
from pathlib import Path

import pytest

import modevo_ros
from modevo_ros import ModevoError
from modevo_ros.cli.main import main
from modevo_ros.tasks import catalog

EXAMPLE = Path(__file__).parents[1] / "examples" / "ball_and_beam.py"
TINY = """\
import math
from dataclasses import dataclass
from modevo_ros.kit import *

class State(Episode):
    x: Lanes

@dataclass(frozen=True)
class Tiny(Task):
    name = "tiny"
    period = 0.1
    inputs = (Port("x", "m", -1, 1),)
    outputs = (Port("push", "m", -1, 1),)
    measures = ("x",)
    weights = {"x": 1.0}
    steps: int = setting(3, "Steps.")

    @stage
    def reset(self, s: State):
        s.x = 1.0

    @stage
    def sense(self, s: State, observation: Rows):
        observation[0] = s.x

    @stage
    def act(self, s: State, action: Rows):
        s.x += 0.0 * action[0]

    @stage
    def referee(self, s: State):
        s.done = s.x < 0.0
"""
SHORT = {"generations": 1, "population": 4, "workers": 1}


@pytest.fixture(autouse=True)
def no_task_is_known(monkeypatch):
    monkeypatch.setattr(catalog.CATALOG, "own", {})


def test_the_example_learns_and_reaches_every_command(tmp_path, capsys):
    assert len(EXAMPLE.read_text().splitlines()) < 80
    run, task = str(tmp_path / "run"), ["--task", str(EXAMPLE)]
    assert main(["evolve", *task, "generations=20", "--out", run, "--workers", "1"]) == 0
    summary = json.loads((tmp_path / "run" / "summary.json").read_text())
    assert summary["test"]["native"]["success_rate"] > 0.9
    assert summary["files"]["task"] == hashlib.sha256(EXAMPLE.read_bytes()).hexdigest()

    catalog.CATALOG.own.clear()
    controller = modevo_ros.load_controller(run)  # all that the controller node needs
    assert controller.step([0.3, 0.0])[0] < 0 < controller.step([-0.3, 0.0])[0]
    assert main(["export", run, "--out", str(tmp_path / "c")]) == 0
    assert main(["evaluate", run]) == 2
    assert "--task FILE" in capsys.readouterr().err

    assert main(["evaluate", run, *task, "--seed", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == summary["test"]["native"]
    assert main(["replay", run, *task, "--out", str(tmp_path / "trace.csv")]) == 0
    assert len((tmp_path / "trace.csv").read_text().splitlines()) == 251
    assert main(["inspect", run, *task, "--episodes", "1", "--out", str(tmp_path / "look")]) == 0
    assert "tilt (rad)" in (tmp_path / "look" / "trace.svg").read_text()


def test_an_edit_changes_the_result_and_stops_a_resume(tmp_path):
    file = tmp_path / "tiny.py"
    file.write_text(TINY)
    stamp = file.stat().st_mtime_ns
    first = modevo_ros.evolve(task=file, out=tmp_path / "a", **SHORT)
    file.write_text(TINY.replace("s.x = 1.0", "s.x = 2.0"))
    os.utime(file, ns=(stamp, stamp))  # the same size and time, which fool Python's and numba's caches
    assert first.summary["test"]["native"]["mean_fitness"] == 1
    assert modevo_ros.evaluate(first.champion, task=file)["mean_fitness"] == 2
    with pytest.raises(ModevoError, match="has changed since the run began"):
        modevo_ros.evolve(task=file, out=tmp_path / "a", **SHORT)


def test_an_entry_point_names_a_task(tmp_path, monkeypatch):
    (tmp_path / "tiny_plugin.py").write_text(TINY)
    info = tmp_path / "tiny_plugin-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: tiny_plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[modevo_ros.tasks]\ntiny = tiny_plugin:Tiny\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert modevo_ros.evolve("tiny", out=tmp_path / "run", **SHORT).summary["task"] == "tiny"


def test_no_stored_file_gets_its_code_run(tmp_path):
    file, mark = tmp_path / "code.py", tmp_path / "ran"
    file.write_text(f"open({str(mark)!r}, 'w').close()")
    controller = modevo_ros.load_controller("khepera")
    controller.task["task"] = str(file)
    controller.save(tmp_path / "champion.json")
    (tmp_path / "config.yaml").write_text(f"task: {file}")
    assert main(["evaluate", str(tmp_path / "champion.json")]) == 2
    assert main(["evolve", str(tmp_path / "config.yaml"), "--out", str(tmp_path / "run")]) == 2
    assert not mark.exists()


PLAIN = """
import numpy as np
from modevo_ros.kit import Port, Tally, Task
from modevo_ros.tasks.world import World

class Counter(World):
    def reset(self, seed):
        self.pushes = []
        return np.zeros(1)

    def step(self, action):
        self.pushes.append(action[0])
        return np.zeros(1)

    @property
    def done(self):
        return len(self.pushes) >= self.task.steps

    def tally(self):
        return Tally(len(self.pushes), {"pushed": sum(self.pushes)})

class Plain(Task):
    name, period, steps = "plain", 0.1, 3
    inputs = outputs = (Port("push", "m", -1, 1),)
    measures, weights, worlds = ("pushed",), {"pushed": 1.0}, {"python": Counter}
"""


def test_a_task_with_a_plain_world_needs_no_stages(tmp_path):
    file = tmp_path / "plain.py"
    file.write_text(PLAIN)
    result = modevo_ros.evolve(task=file, out=tmp_path / "run", **SHORT)
    pushed = 3 * result.champion.step([0.0])[0]
    assert result.summary["test"]["python"]["mean_fitness"] == pytest.approx(pushed)
    file.write_text(PLAIN.replace("def tally", "def count"))
    with pytest.raises(ModevoError, match="Counter has no `tally`"):
        modevo_ros.Problem(task=file)
    file.write_text(PLAIN + "    def terms(self, tally): return {'pushed': 1.0}")
    with pytest.raises(ModevoError, match=r"terms gives 'pushed' with shape \(\)"):
        modevo_ros.Problem(task=file)


ENDING = "s.done = s.x < 0.0\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("s.x = 1.0", "s.x = = 1", "line 20: .*SyntaxError"),
        ("import math", "import no_such_module", "line 1: .*no_such_module"),
        ("s.x = 1.0", "s.x = math.sin(s.x)", "line 20: numba cannot compile reset.*modevo_ros.kit"),
        ("s.x = 1.0", "s.x = s.y", "line 20: numba cannot compile reset.*'y'.*Declare"),
        ("s.x = 1.0", "s.y = 1.0", "line 20: numba cannot compile reset.*Declare"),
        ("s.x = 1.0", "if s.x > 0: s.x = 1.0", "line 20: numba cannot compile reset.*where"),
        ("observation[0] = s.x", "observation[0] = observation[1] = s.x", "line 24: index 1 is outside observation"),
        ("s.x = 1.0", "s.done = s.done | s.x > 1", "line 20: numba cannot compile reset.*comparison in brackets"),
        ("s.x = 1.0", "self.steps = 1", "line 20: numba cannot compile reset.*read-only"),
        ("    x: Lanes", "    x: Lanes; count: int", "State.count is not Lanes"),
        ("    x: Lanes", "    x: Lanes = 1.0", "State.x is given a value"),
        ("    x: Lanes", "    x: Lanes; a: list[Lanes]; b: list[Lanes]", "open-ended lists a and b"),
        ("    x: Lanes", "    x: Lanes; a: list[list[Lanes]]", "State.a holds a list with no length"),
        (
            "reset(self, s: State)",
            "reset(self, s: type('Other', (Episode,), {}))",
            "reset takes Other, sense takes State",
        ),
        ("observation[0] = s.x", "observation[0] += s.x", r"line 22: sense does not set observation\[0\]"),
        ("observation[0] = s.x", "pass", r"line 22: sense does not set observation\[0\]"),
        ("0.0 * action[0]", "action[1]", "line 28: index 1 is outside action, whose length is 1"),
        (", observation: Rows", "", "line 22: sense has other arguments"),
        ("    @stage\n    def act", "    def act", "`act` that is not a stage"),
        ('measures = ("x",)', 'measures = ("y",)', "measure 'y'"),
        ("    period = 0.1\n", "", "no `period`"),
        ('"m", -1, 1),)\n    outputs', '"m", -1, 1))\n    outputs', "expected a tuple of Port"),
        ('name = "tiny"', 'name = "khepera"', "shipped task's"),
        ('    name = "tiny"\n', "", "defines 0 subclasses"),
        (ENDING, ENDING + "    def terms(self, t): return {'x': t['x'].sum()}", r"line 33: terms .* shape \(\)"),
        (ENDING, ENDING + "    def terms(self, t): return {'x': t['y']}", "line 33: .*KeyError"),
    ],
)
def test_a_wrong_task_fails_before_generation_0_and_says_where(tmp_path, old, new, message):
    assert old in TINY
    (tmp_path / "tiny.py").write_text(TINY.replace(old, new))
    with pytest.raises(ModevoError, match=f"tiny.py.*{message}") as error:
        modevo_ros.evolve(task=tmp_path / "tiny.py", out=tmp_path / "run", **SHORT)
    assert len(str(error.value).splitlines()) == 1
    assert not (tmp_path / "run").exists()
