import json
import subprocess
import sys

import pytest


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
        pytest.param("evolve " + "x" * 5000, "File name too long", id="long name"),
        ("evaluate missing.json", "missing.json: cannot be read"),
        ("evaluate khepera --episodes 0", "episodes is 0"),
        ("evaluate khepera task=cartpole", "is a controller for khepera"),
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
