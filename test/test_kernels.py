import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import modevo_ros
from modevo_ros.kernels import chance, maths
from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import Rows


@stage
def functions(values: Rows, results: Rows) -> None:
    x, y = values[0], values[1]
    results[0], results[1], results[2] = maths.tanh(x), maths.exp(x), maths.sin(x)
    results[3], results[4], results[5] = maths.cos(x), maths.atan2(y, x), maths.wrap(x)


@stage
def draws(stream: chance.Stream, results: Rows) -> None:
    for row in range(500):
        results[2 * row], results[2 * row + 1] = chance.uniform(stream, 2.0, 5.0), chance.noise(stream, 0.5)


def apply(x, y):
    results = np.zeros((6, LANES), np.float32)
    functions.bind(np.array([x, y], np.float32), results)()
    return results


def test_elementary_functions_are_as_exact_as_they_say():
    rng = np.random.default_rng(0)
    for _ in range(300):
        x, y = rng.uniform(-7, 7, (2, LANES)).astype(np.float32).astype(float)
        tanh, exp, sin, cos, atan2, wrapped = apply(x, y)
        np.testing.assert_allclose(tanh, np.tanh(x), atol=1e-4)
        np.testing.assert_allclose(exp, np.exp(x), rtol=1e-5)
        np.testing.assert_allclose([sin, cos], [np.sin(x), np.cos(x)], atol=1e-6)
        np.testing.assert_allclose(atan2, np.arctan2(y, x), atol=2e-5)
        np.testing.assert_allclose(wrapped, np.angle(np.exp(1j * x)), atol=1e-5)


def test_nan_is_not_hidden():
    assert np.isnan(apply(np.full(LANES, np.nan), np.ones(LANES))[[0, 2, 3, 5]]).all()


def test_streams_have_their_distributions_and_are_unrelated():
    stream = np.array([np.arange(LANES), np.zeros(LANES)], np.uint32)  # neighbouring seeds are the hard case
    results = np.zeros((1000, LANES), np.float32)
    draws.bind(stream, results)()
    assert stats.kstest(results[::2].ravel(), stats.uniform(2, 3).cdf).pvalue > 0.01
    edge = 0.5 * 6**0.5
    assert stats.kstest(results[1::2].ravel(), stats.triang(0.5, -edge, 2 * edge).cdf).pvalue > 0.01
    between_lanes = np.corrcoef(results[::2].T)[np.triu_indices(LANES, 1)]
    assert np.abs(between_lanes).max() < 4.5 / 500**0.5
    assert abs(np.corrcoef(results[:-2:2].ravel(), results[2::2].ravel())[0, 1]) < 0.03


@dataclass(frozen=True)
class Limit:
    speed: float


@dataclass(frozen=True)
class Limits:
    left: Limit
    right: Limit


def test_a_kernel_cannot_overwrite_a_section_of_the_settings():
    @stage
    def overwrite(settings: Limits) -> None:
        settings.left = settings.right

    with pytest.raises(TypeError, match="settings are read-only"):
        overwrite.bind(np.zeros(2, np.float32))


def test_editing_an_inlined_function_in_another_file_recompiles(tmp_path):
    shutil.copytree(Path(modevo_ros.__file__).parent, tmp_path / "modevo_ros", ignore=shutil.ignore_patterns("*.nb?"))
    script = "from modevo_ros.tasks.seeds import *; print(episode_seeds(Purpose.TEST, 1, 1))"

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)

    before = run()
    source = tmp_path / "modevo_ros/kernels/chance.py"
    source.write_text(source.read_text().replace("np.uint64(27)", "np.uint64(26)"))
    assert run() != before


@pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for the oldest x86-64")
def test_another_cpu_gives_the_same_bits(tmp_path):
    script = "import modevo_ros; print(modevo_ros.evaluate('khepera', {'variation.lumps': 0.004}, episodes=40))"
    environment = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    there = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert there.strip() == str(modevo_ros.evaluate("khepera", {"variation.lumps": 0.004}, episodes=40))
