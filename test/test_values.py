"""Compiled routines, against the same functions run by Python on its own tuples, lists and dataclasses."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from modevo_ros.kernels.values import (
    appended,
    find,
    for_each,
    inserted,
    mapping,
    pack,
    record,
    repeated,
    replaced,
    routine,
    unpack,
    without,
)
from modevo_ros.kernels.values.draws import below, chance, stream
from modevo_ros.kernels.values.heap import HeapFullError
from modevo_ros.kernels.values.packing import count_records, join_numbers


@record
class Leaf:
    name: str
    size: float
    green: bool


@record
class Twig:
    leaves: tuple[Leaf, ...]
    rings: tuple[int, ...]

    @property
    def parts(self) -> int:
        return len(self.leaves) + len(self.rings)


@routine
def edit(twigs: tuple[Twig, ...], action: int, index: int, new: Twig) -> tuple[Twig, ...]:
    if action == 0:
        return appended(twigs, new)
    if action == 1:
        return inserted(twigs, index, new)
    if action == 2:
        return replaced(twigs, index, new)
    if action == 3:
        return without(twigs, index)
    if action == 4:
        return twigs + (new, twigs[-1 - index])  # noqa: RUF005
    twig, leaves = twigs[index], ()
    for number, leaf in enumerate(twig.leaves):
        if new.leaves and leaf == new.leaves[0]:
            leaf = Leaf(leaf.name, green=not leaf.green, size=leaf.size / 2 - number)
        leaves += (leaf,)
    rings = appended(new.rings, find(twig.rings, 3)) if 3 in twig.rings else inserted(twig.rings, 0, twig.parts)
    return replaced(twigs, index, replace(twig, rings=rings, leaves=leaves))


@routine
def fill(twig: Twig, count: int, index: int) -> tuple[list[Twig], list[float]]:
    twigs, sizes = repeated(twig, count), repeated(0.5, count)
    twigs[index], sizes[index] = Twig((), (count, -index)), -0.25
    return twigs, sizes


@routine
def draw(key: int) -> tuple[int, ...]:
    numbers = stream(key)
    return below(numbers, 6), below(numbers, 6), int(chance(numbers, 0.3)), below(numbers, 2**31)


Twigs = tuple[Twig, ...]
BARE = pack(Twig, Twig((), ()))


def some_twig(rng):
    leaves = [Leaf(rng.choice(["", "é"]), rng.choice([-1.5, 1e300]), rng.random() < 0.5) for _ in range(4)]
    return Twig(tuple(leaves[: rng.randrange(5)]), tuple(rng.choices([3, -1, 2**62], k=rng.randrange(4))))


def column(hint, values):
    return np.array([pack(hint, value) for value in values], object)


def test_edits_of_nested_tuples_equal_pythons():
    rng, count = random.Random(0), 2 * mapping.CALLS_AT_ONCE + 3
    expected = [() for _ in range(count)]
    packed = column(Twigs, expected)
    for _ in range(12):
        actions = [rng.randrange(6 if twigs else 2) for twigs in expected]
        indices = [rng.randrange(len(twigs) + (action < 2)) for twigs, action in zip(expected, actions, strict=True)]
        new = [some_twig(rng) for _ in expected]
        packed = for_each(edit, packed, np.array(actions), np.array(indices), column(Twig, new))
        expected = list(map(edit, expected, actions, indices, new))
        assert [unpack(Twigs, each) for each in packed] == expected
    assert packed.tolist() == column(Twigs, expected).tolist()


@pytest.mark.parametrize(("action", "index"), [(1, 3), (1, -1), (2, 2), (3, 2), (3, -1), (4, 2), (5, 2), (5, -3)])
def test_an_index_out_of_range_raises(action, index):
    with pytest.raises(IndexError):
        for_each(edit, column(Twigs, [(Twig((), ()),) * 2]), action, index, BARE)
    with pytest.raises(IndexError):
        edit((Twig((), ()),) * 2, action, index, Twig((), ()))


def test_lists_equal_pythons_and_the_heap_grows_up_to_its_limit(monkeypatch):
    monkeypatch.setattr(mapping, "_heap", np.empty(8, np.int64))
    monkeypatch.setattr(mapping, "LARGEST_HEAP", 1 << 16)
    twig, counts = some_twig(random.Random(1)), [1, 5, 300]
    found = for_each(fill, pack(Twig, twig), np.array(counts), -1)
    assert [(unpack(list[Twig], a), unpack(list[float], b)) for a, b in found] == [fill(twig, n, -1) for n in counts]
    sizes, starts = join_numbers(found[:, 1], np.float64)
    assert sizes[:7].tolist() == [-0.25, 0.5, 0.5, 0.5, 0.5, -0.25, 0.5] and starts.tolist() == [0, 1, 6]
    with pytest.raises(IndexError):
        for_each(fill, BARE, np.array([-4]), 0)
    with pytest.raises(HeapFullError):
        for_each(fill, BARE, np.array([1 << 16]), 0)


def test_threads_do_not_disturb_each_other():
    counts = [np.arange(first, 500) for first in range(1, 9)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda each: for_each(fill, BARE, each, 0).tolist(), counts))
    assert found == [found[0][skipped:] for skipped in range(8)]


def test_records_are_counted_across_tuples():
    rng = random.Random(2)
    tuples = [some_twig(rng).leaves for _ in range(50)]
    assert count_records(Leaf, column(tuple[Leaf, ...], tuples)) == Counter(leaf for each in tuples for leaf in each)


def test_draws_are_even_independent_and_the_same_in_python():
    rows = join_numbers(for_each(draw, np.arange(36_000)), np.int64)[0].reshape(-1, 4)
    assert rows[:50].tolist() == [list(draw(key)) for key in range(50)]
    assert np.bincount(6 * rows[:, 0] + rows[:, 1]) == pytest.approx(np.full(36, 1000), rel=0.13)
    assert rows[:, 2:].mean(axis=0) == pytest.approx([0.3, 2**30], rel=0.03)
