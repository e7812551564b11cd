import json
import os
import subprocess
import sys

import pytest

# From 3.14, Path.is_file answers False to a name that is too long, where it used to raise.
TOO_LONG = "File name too long" if sys.version_info < (3, 14) else "is neither a file nor a shipped name"


def test_help_loads_no_heavy_library():
    script = (
        "import sys\nfrom modevo_ros.cli.main import main\ntry: main(['--help'])\nexcept SystemExit: pass\n"
        "print(sorted({'numpy', 'numba', 'matplotlib', 'rclpy', 'pybullet'} & set(sys.modules)))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "evolve" in output and output.endswith("[]\n")


def test_evolve_prints_the_result_and_the_folder(modevo, tmp_path):
    status, out, _ = modevo("evolve", "khepera_nolfi", "generations=2", "--out", tmp_path, "population=10")
    assert status == 0 and "of 500 episodes succeeded" in out and out.endswith(f"Run folder: {tmp_path}\n")
    assert json.loads((tmp_path / "summary.json").read_text())["evaluations"] == 20


def test_the_shipped_champion_clears_the_arena(modevo):
    result = json.loads(modevo("evaluate", "khepera", "--json", "--episodes", 200, "--seed", 9)[1])
    assert result["episodes"] == 200 and result["success_rate"] >= 0.9 and result["mean_fitness"] > 5
    assert result["success_interval"][0] < result["success_rate"] and result["steps"] > 200 * 300


def test_a_sweep_shows_where_a_controller_breaks(modevo):
    calm, wild = json.loads(modevo("evaluate", "khepera", "--sweep", "variation.reach=0,0.015", "--json")[1])
    assert (calm["value"], wild["value"]) == (0, 0.015) and calm["success_rate"] > wild["success_rate"] + 0.3
    assert sum(wild["failures"].values()) >= wild["episodes"] - wild["successes"]
    assert len(modevo("evaluate", "khepera", "--sweep", "sensors.noise=0,0.1,0.2")[1].splitlines()) == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evolve kephera", "Did you mean 'khepera'?"),
        ("evolve khepera generations", "Write key=value"),
        ("evolve khepera generations:=5", "Write key=value"),
        ("evolve khepera generatons=5", "argument 'generatons=5': generatons is not a known key. Did you mean"),
        ("evolve khepera --workers 0", "workers is 0"),
        ("evolve khepera evaluator=graph", "needs the nodes"),
        pytest.param("evolve " + "x" * 5000, TOO_LONG, id="long name"),
        ("evaluate missing.json", "missing.json: cannot be read"),
        ("evaluate khepera --episodes 0", "episodes is 0"),
        ("evaluate khepera task=cartpole", "is a controller for khepera"),
        ("evolve khepera_nolfi mutation=0.1", "Did you mean 'search.mutation'?"),
        ("evolve khepera_nolfi search.population=20", "Did you mean 'population'?"),
        ("evolve khepera_nolfi network.mutaton=0.1", "Did you mean 'search.mutation'?"),
        ("evolve khepera_nolfi fault=-1", "Did you mean 'score.fault'?"),
        ("evolve khepera_nolfi search.sigma=0.1", "set search.algorithm to strategy or cmaes"),
        ("evaluate khepera cylinders=3", "Did you mean 'arena.cylinders'?"),
        ("evolve nolfi", "is a study; expected a config"),
        ("evolve avoid_thymio", "add ancestor=avoid_thymio"),
        ("evolve cartpole ancestor=no/such/folder/cartpole", "folder/cartpole: is to be the ancestor, and does not"),
        ("evolve cartpole ancestor=./cartpole", "does not exist"),
        ("evolve cartpole ancestor=cartpol", "Did you mean 'cartpole'?"),
        ("evaluate khepera fault=-1", "Did you mean 'score.fault'?"),
        ("evaluate khepera seed=3", "Write --seed"),
        ("evolve khepera test.noise=0", "argument 'test.noise=0'"),
        ("evolve cartpole network.pool=no/such/cartpole", "no file, finished run or shipped name"),
        ("evolve no/such/cartpole", "neither a file nor a shipped name"),
        ("evaluate ./cartpole", "cartpole: cannot be read"),
        ("evolve cartpole task=blimp --task cartpole", "name two tasks"),
        ("evolve double_pole test_episodes=50", "test_episodes cannot be used, since every episode"),
        ("evolve double_pole episodes=4", "episodes cannot be used"),
        ("evolve cartpole search.elite=100", "at most 99"),
        ("evolve cartpole network.architecture=mlp network.updates=2", "not `recurrent`"),
        ("evaluate double_pole --episodes 5", "episodes is 5, which cannot be used"),
        ("evaluate double_pole --seed 5", "seed is 5, which cannot be used"),
        ("replay double_pole --episode 2 --out a.csv", "episode is 2, which cannot be used"),
        ("inspect double_pole --episodes 2 --out look", "episodes is 2, which cannot be used"),
        ("evaluate khepera steps=5 --sweep steps=1,2", "is also swept"),
        ("evaluate khepera --sweep steps=1,2 --sweep goal=1,2", "is given twice"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(words, message, modevo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, error = modevo(*words.split())
    assert (status, out) == (2, "") and message in error and error.count("\n") == 1
    assert not list(tmp_path.glob("runs/*"))


def test_a_closed_pipe_is_no_error_to_show(start_modevo):
    process = start_modevo("evaluate", "khepera", "--episodes", 1)
    process.stdout.close()
    assert process.wait(timeout=120) == 141 and process.stderr.read() == ""


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs a device that is always full")
def test_a_full_disk_under_the_output_gets_one_line(start_modevo):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        process = start_modevo("evaluate", "cartpole", "--json", "--episodes", 1, stdout=full)
    error = process.communicate(timeout=120)[1]
    assert process.returncode == 2 and "No space left" in error and error.count("\n") == 1


FILES = {
    "params.yaml": b"/**:\n  ros__parameters:\n    task: cartpole\n",
    "map.pgm": b"P5\n2 2\n255\n\xfe\xfe\x00\xfe",
    "map.yaml": b"image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n",
    "box.urdf": b'<?xml version="1.0"?>\n<robot name="box"/>\n',
    "study.yaml": b"base: cartpole\ngrid: {population: [10, 20]}\n",
    "config.yaml": b"base: cartpole\ngenerations: 2\n",
    "robot.yaml": b"radius: 0.1\nwheel_base: 0.1\nsensors: [{name: front}]\n",
    "champion.json": b'{"format": "modevo controller", "version": 2, "task": {"task": "cartpole"}}',
    "task.py": b"import os\n",
}


@pytest.mark.parametrize(
    ("words", "found", "expected", "goes"),
    [
        ("evolve params.yaml", "a ROS parameter file", "a config", "params_file:="),
        ("evolve map.pgm", "an image", "a config", "arena.map="),
        ("evolve map.yaml", "a Nav2 map", "a config", "arena.map="),
        ("evolve box.urdf", "a robot description", "a config", "`urdf` key"),
        ("evolve study.yaml", "a study", "a config", "modevo study"),
        ("evolve robot.yaml", "a robot's profile", "a config", "profile="),
        ("evolve champion.json", "a controller", "a config", "ancestor="),
        ("evolve task.py", "a task's Python file", "a config", "--task"),
        ("study map.yaml", "a Nav2 map", "a study", "arena.map="),
        ("evolve avoid profile=box.urdf", "a robot description", "a ", "`urdf` key"),
        ("evolve cartpole network.pool=map.pgm", "an image", "a ", "arena.map="),
        ("evaluate config.yaml", "a config", "a controller", "modevo evolve"),
        ("evolve cartpole ancestor=robot.yaml", "a robot's profile", "a controller", "profile="),
        ("evolve --task params.yaml", "a ROS parameter file", "a task's Python file", "params_file:="),
    ],
)
def test_a_file_of_another_kind_is_named_with_where_it_goes(
    words, found, expected, goes, modevo, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    status, _, error = modevo(*words.split())
    assert status == 2 and f"is {found}; expected {expected}" in error and goes in error


def test_doctor_reports_an_import_that_hangs(modevo, monkeypatch):
    monkeypatch.setattr("modevo_ros.cli.doctor.IMPORT_SECONDS", 0.001)
    status, out, _ = modevo("doctor")
    assert status == 1 and "MISSING libraries       The import did not end within 0.001 s." in out
