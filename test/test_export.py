"""Exported C, compiled and run, against the Python controller."""

import ctypes
import platform
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from modevo_ros import Controller, load_controller
from modevo_ros.networks.network import Architecture
from modevo_ros.robots.export import export
from modevo_ros.runs.config import load_config
from modevo_ros.search.algorithm import Draw
from modevo_ros.tasks.scores import Scores

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

STRICT = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror", "-O1")
# GNU C fuses multiplications and additions unless the source forbids it.
FUSING = ("-std=gnu11", "-O2", *["-march=native"] * (platform.machine() == "x86_64"))
CASES = [
    ("khepera_nolfi", {"network.architecture": name}) for name in Architecture.options.shipped if name != "circuit"
] + [
    ("khepera_nolfi", {"network": {"architecture": "mlp", "hidden": [5, 3], "activation": "relu", "prune_below": 1}}),
    ("khepera_nolfi", {"network": {"architecture": "emergent_modular", "modules": 1}}),
    ("khepera_nolfi", {"network": {"architecture": "emergent_modular", "modules": 4, "memory": 2}}),
    ("cartpole", {"network": {"architecture": "mlp", "recurrent": True, "updates": 3}}),
    ("cartpole", {}),
    ("blimp", {}),
]


def random_controllers(name, overrides, count=2):
    """Bred at random for some generations, so that a growing encoding has grown."""
    config = load_config(name, overrides)
    network, search, rng = config.built_network, config.search, np.random.default_rng(0)
    state = search.start(network, 20, Draw(1, 0))
    for generation in range(1, 12):
        state = search.tell(network, state, Scores(rng.random(len(search.ask(network, state)))), Draw(1, generation))
    genomes = sorted(search.ask(network, state), key=lambda genome: -len(network.decode(genome)[1]))
    return [Controller(network, genome, period=0.1, task={}) for genome in genomes[:count]]


def assert_same_steps(controller, folder, flags=STRICT):
    export(controller, folder)
    subprocess.run(
        ["cc", *flags, "-nostdlib", "-shared", "-fPIC", "controller.c", "-o", "c.so"], cwd=folder, check=True
    )
    library, rng = ctypes.CDLL(str(folder / "c.so")), np.random.default_rng(1)
    low, high = np.array([(port.low, port.high) for port in controller.inputs]).T
    state, action = np.full(50_000, np.nan, np.float32), np.empty(len(controller.outputs), np.float32)
    for size in (0.02, 0.3, 3.0):
        controller.reset()
        library.controller_reset(state.ctypes)
        observations = (size * rng.uniform(low, high, (100, len(low)))).astype(np.float32)
        observations[[20, 40, 60], [0, -1, 0]] = np.nan, np.inf, -np.inf
        for observation in observations:
            status = library.controller_step(state.ctypes, observation.ctypes, action.ctypes)
            if np.isfinite(observation).all():  # neither side's memory took in the bad ones
                assert status == 0
                np.testing.assert_array_equal(action, controller.step(observation))
            else:
                assert (status, action.any()) == (-1, False)


@pytest.mark.parametrize(("name", "overrides"), CASES, ids=str)
def test_c_matches_python_to_the_bit(name, overrides, tmp_path):
    for number, (controller, flags) in enumerate(
        zip(random_controllers(name, overrides), (STRICT, FUSING), strict=True)
    ):
        assert_same_steps(controller, tmp_path / str(number), flags)


def test_a_ports_name_stays_in_its_comment(tmp_path):
    champion = load_controller("khepera")
    odd = replace(champion.inputs[0], name="*/\n#error out /*", unit="??/\n")
    network = champion.network.architecture.build((odd, *champion.inputs[1:]), champion.outputs)
    assert_same_steps(Controller(network, champion.genome, period=0.1, task={}), tmp_path)


def test_the_command_replaces_its_own_unchanged_files_and_others_only_by_force(modevo, tmp_path):
    for name in ("cartpole", "khepera", "khepera"):
        assert modevo("export", name, "--out", tmp_path)[0] == 0
    header, source = (tmp_path / "controller.h").read_text(), tmp_path / "controller.c"
    assert "in[6]  barrier: 0 to 1" in header
    source.write_text(edited := source.read_text() + "int mine;\n")
    status, _, error = modevo("export", "cartpole", "--out", tmp_path)
    assert (status, source.read_text(), (tmp_path / "controller.h").read_text()) == (2, edited, header)
    assert "controller.c: has been changed" in error and "--force" in error
    assert modevo("export", "cartpole", "--out", tmp_path, "--force")[0] == 0 and "mine" not in source.read_text()
