import errno
import json
import os
import random
import signal
import time

import numpy as np
import pytest
from scipy import stats

from modevo_ros import ModevoError, evaluate, evolve
from modevo_ros.runs import run as run_module
from modevo_ros.runs.config import load_config
from modevo_ros.runs.history import read_history
from modevo_ros.runs.results import wilson_interval
from modevo_ros.runs.run import Run
from modevo_ros.runs.selection import race
from modevo_ros.tasks.rollout import NativeEvaluator
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.seeds import Purpose

SMALL = {"generations": 12, "population": 20, "selection.episodes": 4, "test_episodes": 8}
STAGED = SMALL | {
    "islands": 3,
    "stages": [{"from": 4, "islands": 2, "goal": 2}, {"from": "8", "islands": 1, "episodes": 3}],
}


def results(folder):
    return [(folder / name).read_bytes() for name in ("history.csv", "champion.json")]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def advance(folder, generations, config="khepera_nolfi", **options):
    with Run(load_config(config, SMALL), folder, **options) as run:
        for _ in range(generations):
            run.step()
            run.checkpoint()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return evolve("khepera_nolfi", SMALL, out=tmp_path_factory.mktemp("whole"), workers=1).folder


def test_the_papers_protocol_learns(tmp_path):
    outcome = evolve("khepera_nolfi", out=tmp_path, generations=300)
    history = read_history(tmp_path)
    assert history["best_success"][:3].mean() < 0.15 and history["best_success"][-20:].mean() > 0.6
    assert outcome.summary["evaluations"] == 30_000 and outcome.summary["episodes"] == 450_000
    assert outcome.summary["steps"] == history["steps"][-1] < 450_000 * 200
    assert outcome.summary["test"]["native"] == evaluate(tmp_path, seed=1)
    assert (tmp_path / "fitness.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("config", "settings"), [("khepera_nolfi", SMALL), ("khepera", STAGED)])
def test_workers_and_stopping_change_nothing(config, settings, tmp_path):
    evolve(config, settings, out=tmp_path / "straight", workers=1)
    for generations in (1, 4, 7, 12):
        evolve(config, settings, out=tmp_path / "pieces", workers=2, generations=generations)
    evolve(config, settings, out=tmp_path / "other", seed=2)
    assert results(tmp_path / "straight") == results(tmp_path / "pieces") != results(tmp_path / "other")


def test_a_callback_sees_the_population_and_can_stop_a_run_that_goes_on_later(whole, tmp_path):
    def watch(run):
        assert run.population.shape == (20, 128) and run.scores.fitness.max() == run.latest.best
        assert run.scores.measures["released"].shape == (20, 15)
        if run.generation == 5:
            run.stop()
        return True  # as tqdm's `update` may

    outcome = evolve("khepera_nolfi", SMALL, out=tmp_path, progress=watch)
    assert outcome.summary["generations"] == outcome.champion.origin["generations"] == 5
    assert results(evolve("khepera_nolfi", SMALL, out=tmp_path).folder) == results(whole)
    assert (tmp_path / "earlier" / "5-generations" / "champion.json").read_text() == outcome.champion.to_json()


def test_stages_change_the_settings_and_every_episode_is_counted(tmp_path):
    champion = evolve("khepera", STAGED, out=tmp_path).champion
    culled = np.zeros(12)
    culled[[3, 7]] = 3 * 4, 2 * 4
    expected = np.repeat([3 * 20 * 2, 2 * 20 * 2, 20 * 3], 4) + culled
    assert np.diff(read_history(tmp_path)["episodes"], prepend=0).tolist() == expected.tolist()
    assert champion.task["goal"] == 2 and champion.task["variation"]["reach"] > 0


def test_the_island_with_the_best_leader_goes_on(tmp_path):
    def third_is_best(task, network, genomes, seeds):
        tally = NativeEvaluator(1)(task, network, genomes, seeds)
        if seeds[0, 0] >> 30 == Purpose.CULLING:
            tally["released"][2] += 5
            favoured.append(genomes[2])
        return tally

    favoured = []
    config = load_config("khepera", STAGED | {"stages": [{"from": 2, "islands": 1}]})
    with Run(config, tmp_path, evaluator=third_is_best) as run:
        run.step(), run.step()
        assert np.array_equal(run.leader().genome, favoured[0])


def test_a_run_can_start_from_a_champion_of_the_same_network(tmp_path):
    ancestor = evolve("khepera", SMALL, out=tmp_path / "first").champion
    heir = evolve("khepera", SMALL, out=tmp_path / "next", ancestor=tmp_path / "first", seed=2, generations=1).champion
    assert np.corrcoef(ancestor.genome, heir.genome)[0, 1] > 0.9
    with pytest.raises(ModevoError, match=r"cannot start this run: it has network\.weight_limit=50"):
        evolve("khepera_nolfi", SMALL, out=tmp_path / "no", ancestor=tmp_path / "first")


def test_a_race_gives_close_contenders_more_episodes_and_finds_the_best():
    counts = np.zeros(16)

    def coins(genomes, seeds):
        counts[genomes] += seeds.shape[1]
        return Scores(np.zeros(len(genomes)), success=seeds % 1000 < 60 * np.array(genomes)[:, None])

    assert race(coins, list(range(16)), 100, seed=1) == 15
    assert counts.tolist() == [100] * 8 + [200] * 4 + [300] * 2 + [400] * 2


@pytest.mark.parametrize("has_failures", [True, False])
def test_a_race_that_successes_do_not_settle_goes_by_fitness(has_failures):
    def second_is_fitter(genomes, seeds):
        return Scores(np.array(genomes, float), success=np.ones(seeds.shape, bool) if has_failures else None)

    assert race(second_is_fitter, [0, 1], 10, seed=1) == 1


def test_a_nan_score_never_wins(tmp_path):
    def spoiled(task, network, genomes, seeds):
        tally = NativeEvaluator(1)(task, network, genomes, seeds)
        tally["released"][np.array(genomes)[:, 0] > 0, 0] = np.nan
        return tally

    with Run(load_config("khepera_nolfi", SMALL), tmp_path, evaluator=spoiled) as run:
        assert np.isfinite(run.step()[4:]).all()
        assert run.finish().genome[0] <= 0


@pytest.mark.parametrize(
    ("change", "key"),
    [("network.architecture=hidden", "network.architecture"), ("seed=2", "seed"), ("generations=3", "generations")],
)
def test_another_run_is_refused_by_key_and_nothing_changes(change, key, whole):
    before = contents(whole)
    with pytest.raises(ModevoError, match=f"{key}=.*never overwritten"):
        evolve("khepera_nolfi", [*(f"{name}={value}" for name, value in SMALL.items()), change], out=whole)
    with pytest.raises(ModevoError, match="task=khepera, not cartpole"):
        evolve("cartpole", out=whole)
    evolve("khepera_nolfi", SMALL, out=whole)
    assert contents(whole) == before


@pytest.mark.parametrize("name", ["thesis.tex", "config.yaml"])
def test_a_folder_of_the_users_own_files_is_refused(name, tmp_path):
    (tmp_path / name).write_text("base: khepera_nolfi  # mine\n")
    with pytest.raises(ModevoError, match="Choose a new or empty folder"):
        evolve("khepera_nolfi", out=tmp_path)
    assert (tmp_path / name).read_text().endswith("# mine\n")


def test_each_run_without_out_gets_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [str(evolve("khepera_nolfi", SMALL, generations=1).folder) for _ in range(2)]
    assert folders == ["runs/khepera_nolfi-1", "runs/khepera_nolfi-2"]


def test_a_second_command_on_one_folder_is_refused(tmp_path, start_modevo):
    with Run(load_config("khepera_nolfi"), tmp_path):
        second = start_modevo("evolve", "khepera_nolfi", "--out", tmp_path)
        assert "another command is writing" in second.communicate(timeout=120)[1] and second.returncode == 2


@pytest.mark.parametrize(
    "damage", [lambda text: text[:1000], lambda text: text.replace('"latest": [4', '"latest": [3')]
)
def test_a_damaged_checkpoint_falls_back_on_the_one_before(damage, whole, tmp_path):
    advance(tmp_path, 5)
    checkpoint = tmp_path / "checkpoint.json"
    checkpoint.write_text(damage(checkpoint.read_text()))
    assert results(evolve("khepera_nolfi", SMALL, out=tmp_path).folder) == results(whole)


def test_two_damaged_checkpoints_are_named_with_the_way_out(whole, tmp_path):
    advance(tmp_path, 5)
    for checkpoint in tmp_path.glob("checkpoint*"):
        checkpoint.write_text("")
    with pytest.raises(ModevoError, match=r"checkpoint\.json is damaged.*delete"):
        evolve("khepera_nolfi", SMALL, out=tmp_path)
    for checkpoint in tmp_path.glob("checkpoint*"):
        checkpoint.unlink()
    assert results(evolve("khepera_nolfi", SMALL, out=tmp_path).folder) == results(whole)


def test_a_disk_that_fills_at_any_write_loses_nothing(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(run_module, "CHECKPOINT_SHARE", np.inf)
    monkeypatch.setattr(run_module, "CHECKPOINT_SECONDS", 0)
    for allowed in (*range(6), *range(22, 28)):
        writes = iter(range(allowed))

        def fsync(descriptor, writes=writes):
            if next(writes, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        folder = tmp_path / str(allowed)
        with monkeypatch.context() as full:
            full.setattr(os, "fsync", fsync)
            with pytest.raises(ModevoError, match="No space left"):
                evolve("khepera_nolfi", SMALL, out=folder)
        assert results(evolve("khepera_nolfi", SMALL, out=folder).folder) == results(whole)


def test_kills_at_random_moments_change_nothing(tmp_path, start_modevo, monkeypatch):
    """A child of this process runs each leg, since it has the kernels loaded; it checkpoints all the time."""
    settings, rng, kills = SMALL | {"generations": 400}, random.Random(0), 0
    evolve("khepera_nolfi", settings, out=tmp_path / "straight", workers=1)
    monkeypatch.setattr(run_module, "CHECKPOINT_SHARE", np.inf)
    monkeypatch.setattr(run_module, "CHECKPOINT_SECONDS", 0)
    for lap in range(100):
        folder, patience = tmp_path / str(lap), 0.06
        while not (folder / "fitness.png").exists():
            if not (child := os.fork()):
                try:
                    evolve("khepera_nolfi", settings, out=folder, workers=1)
                finally:
                    os._exit(0)
            time.sleep(rng.uniform(0, patience := patience * 1.02))
            os.kill(child, signal.SIGKILL)
            kills += os.waitpid(child, 0)[1] != 0
            assert patience < 30
        assert results(folder) == results(tmp_path / "straight")
        if kills >= 200:
            break
    assert kills >= 200


def test_an_interrupt_saves_and_prints_the_command_that_resumes(tmp_path, start_modevo):
    process = start_modevo("evolve", "khepera_nolfi", "generations=1000000", "--out", tmp_path)
    assert process.stderr.read(1)  # the progress bar
    time.sleep(0.5)
    process.terminate()
    assert f"--out {tmp_path}" in process.communicate(timeout=60)[1] and process.returncode == 130
    saved = json.loads((tmp_path / "checkpoint.json").read_text())
    assert saved["latest"][0] == read_history(tmp_path)["generation"][-1]


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (5, 5), (7, 10), (450, 500)])
def test_wilson_interval_equals_scipys(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(list(expected), abs=1e-6)
