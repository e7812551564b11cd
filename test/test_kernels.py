import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from numba import TypingError
from scipy import stats

import modevo_ros
from modevo_ros import ModevoError
from modevo_ros.kernels import chance, maths
from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import LANES, Lanes, Mask, Words, to_words, where
from modevo_ros.kernels.layout import Floats, Rows, View, derived, layout_of, pack
from modevo_ros.kernels.memory import gather, gather_four
from modevo_ros.kernels.sources import reachable_parts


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

    with pytest.raises(TypingError, match="settings are read-only"):
        overwrite.bind(np.zeros(2, np.float32))


class Operands:
    x: Lanes
    flag: Mask
    a: Words
    b: Words


@stage
def operators(exponents: list[float], s: Operands, results: Rows) -> None:
    results[0], results[1], results[2], results[3] = s.x**2, s.x**-3, s.x**0.5, s.x**0
    results[4], results[5] = where(s.x - 1.0, 5.0, 7.0), where(s.flag, 5.0, 7.0)
    results[6] = ~s.flag | ((s.x > 1.0) & where(s.flag, s.x < 2.0, False))
    results[7], results[8], results[9] = s.a < s.b, s.a == s.b, (s.a - s.b) >> 8
    number = 2.5
    if exponents[0] > 100.0:
        number = s.flag
    results[10] = number
    for index, exponent in enumerate(exponents):
        results[11 + index] = s.x**exponent


def test_operators_agree_with_numpy():
    rng, exponents = np.random.default_rng(0), np.array([1.5, 1 / 3, -2.7, 9], np.float32)
    x, flag = np.append(rng.uniform(0.1, 3, LANES - 1), 1).astype(np.float32), rng.random(LANES) < 0.5
    a, b = rng.choice(np.array([0, 5, 2**31 + 3, 2**32 - 1], np.uint32), (2, LANES))
    results = np.zeros((15, LANES), np.float32)
    operators.bind(exponents, np.array([x, flag, a.view("f"), b.view("f")], np.float32), results)()
    expected = [x**2, x**-3, x**0.5, x**0, np.where(x - 1, 5, 7), np.where(flag, 5, 7), ~flag | ((x > 1) & (x < 2))]
    expected += [a < b, a == b, (a - b) >> 8, np.full(LANES, 2.5), *(x ** exponents[:, None])]
    np.testing.assert_allclose(results, expected, rtol=2e-6)
    assert np.array_equal(results[0], x * x)


@dataclass(frozen=True)
class Tables:
    cells: Floats
    after: Floats = field(default_factory=lambda: np.arange(-8, 0, dtype=np.float32))
    count: int = 0

    @stage
    def look_up(self, index: list[Words], results: Rows) -> None:
        results[0] = gather(self.cells, index[0])
        results[1], results[2], results[3], results[4] = gather_four(self.cells, index[0])
        results[5] = gather(self.cells, to_words(results[5]))
        results[6], results[7], results[8] = len(self.cells) % 1000, self.after[-1], self.count % 1000


@pytest.mark.parametrize("length", [0, 1, 3, 4, 10, 401, 2**24 + 1001])
def test_a_gather_stays_inside_a_table_of_any_size(length):
    cells = (1 + np.arange(length, dtype=np.int32) % 9973).astype(np.float32)
    tables, results = Tables(cells, count=2**53 + 1), np.full((9, LANES), np.nan, np.float32)
    results[5, ::2] = 1e30
    edges = [0, -1, length - 1, length, length // 4 - 1, length // 4, 2**31 - 1, -(2**31)]
    index = np.append(edges, np.random.default_rng(0).integers(0, length // 4 + 1, LANES - 8)).astype(np.int32)
    tables.look_up.bind(pack(tables), index, results)()
    rows = cells[: length // 4 * 4].reshape(-1, 4)
    assert (results[0] == (cells.take(index, mode="clip") if length else 0)).all()
    assert (np.transpose(results[1:5]) == (rows.take(index, axis=0, mode="clip") if len(rows) else 0)).all()
    assert set(results[5]) <= ({cells[0], cells[-1]} if length else {0})
    assert results[6:, 0].tolist() == [length % 1000, -1, (2**53 + 1) % 1000]


@dataclass(frozen=True)
class Course:
    ragged: tuple[tuple[float, ...], ...]
    walls: tuple[tuple[float, float, float, float], ...] = ((1, 2, 3, 4), (5, 6, 7, 9))
    limits: tuple[Limit, ...] = (Limit(0.5), Limit(0.25))
    mixed: tuple[int, Limit] = (3, Limit(8))
    chosen: int = -1

    @derived
    def doubled(self) -> list[float]:
        return [2 * limit.speed for limit in self.limits]

    @stage
    def read(self, results: Rows) -> None:
        for x, y in self.ragged:
            results[0] += x * y
        for x1, y1, x2, y2 in self.walls:
            results[1] += (x2 - x1) * (y2 - y1)
        slow, slower = self.limits
        count, limit = self.mixed
        results[2], results[3] = slow.speed - slower.speed, count * limit.speed
        results[4], results[5] = len(self.ragged) + 10 * len(self.walls[0]), self.walls[self.chosen][self.chosen]
        for limit, double in zip(self.limits, self.doubled):  # noqa: B905
            results[6] += limit.speed * double


def read(course):
    results = np.zeros((7, LANES), np.float32)
    course.read.bind(pack(course), results)()
    return results[:, 0].tolist()


def test_tuples_in_settings_read_as_in_python():
    assert read(Course(((1, 2), (3, 4), (5, 6)))) == [44, 10, 0.25, 24, 43, 9, 0.625]
    assert read(Course((), chosen=0)) == [0, 10, 0.25, 24, 40, 1, 0.625]


@pytest.mark.parametrize(
    ("course", "message"),
    [
        (Course(((1, 2), (3, 4, 5))), r"test_kernels.py, line \d+: 2 values are unpacked from .*length is 3"),
        (Course((), chosen=2), r"test_kernels.py, line \d+: index 2 is outside self.walls, whose length is 2"),
        (Course((), walls=((1, 2, 3),)), r"walls\[0\] has 3 items, but its annotation has 4"),
        (Course((), chosen=2**63), "chosen is 9223372036854775808"),
    ],
)
def test_a_tuple_of_the_wrong_length_is_an_error(course, message):
    with pytest.raises(ModevoError, match=message):
        read(course)


def test_the_open_ended_list_comes_last_wherever_it_is_declared():
    class Base:
        items: list[Lanes]
        pair: Annotated[list[Lanes], 2]

    class Derived(Base):
        extra: Lanes

    view = View(layout_of(Derived), np.repeat(np.arange(6, dtype=np.float32), LANES))
    assert (list(view.pair), view.extra, list(view.items)) == ([0, 1], 2, [3, 4, 5])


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


def test_a_digest_covers_the_subpackages_that_imports_lead_to():
    assert {"bullet", "tasks", "networks", "kernels", "files", "errors"} <= reachable_parts("bullet")
    assert "cli" not in reachable_parts("tasks")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for the oldest x86-64")
def test_another_cpu_gives_the_same_bits(tmp_path):
    script = "import modevo_ros; print(modevo_ros.evaluate('khepera', {'variation.lumps': 0.004}, episodes=40))"
    environment = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    there = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert there.strip() == str(modevo_ros.evaluate("khepera", {"variation.lumps": 0.004}, episodes=40))
