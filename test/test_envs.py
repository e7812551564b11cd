"""Our tasks as Gymnasium environments, against Gymnasium's checker, its `SyncVectorEnv`, and our own evaluators."""

import warnings
from pathlib import Path

import numpy as np
import pytest

import modevo_ros
from modevo_ros import ModevoError, make_env, make_vec_env
from modevo_ros.tasks.catalog import TASKS, task_class

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env, data_equivalence  # noqa: E402

SAILING = Path(__file__).parents[1] / "examples" / "sailing.py"
WORLDS = [(name, world) for name in TASKS for world in task_class({"task": name}, "").worlds]


@pytest.mark.parametrize(("name", "world"), [*WORLDS, (None, "python")])
def test_each_world_passes_gymnasiums_checks(name, world):
    with make_env(name, backend=world, task=None if name else SAILING) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*recommend using a symmetric and normalized space")  # ours are in SI units
        check_env(env)


@pytest.mark.parametrize(("name", "steps"), [("khepera", 300), ("avoid", 50), ("cartpole", 200), ("blimp", 100)])
def test_a_champions_rewards_add_up_to_its_test_result(name, steps):
    champion, settings = modevo_ros.load_controller(name), {"steps": steps}
    result = modevo_ros.evaluate(champion, settings, episodes=3, seed=7, workers=1)
    protocol = {key: value for key, value in result["protocol"].items() if key != "task"}
    env, total, count, successes = make_env(name, {"test": protocol}, test=True), 0.0, 0, 0
    for seed in (7, None, None):
        (observation, _), ended = env.reset(seed=seed), False
        champion.reset()
        while not ended:
            observation, reward, *ends, info = env.step(champion.step(observation))
            total, count, ended = total + reward, count + 1, any(ends)
        successes += info["is_success"]
    assert (total / 3, count, successes) == pytest.approx(
        (result["mean_fitness"], result["steps"], result["successes"])
    )


@pytest.mark.parametrize(("force", "ends"), [(10, (True, False)), (0, (False, True))])
def test_a_fall_terminates_and_the_limit_truncates(force, ends):
    env, flags = make_env("cartpole", {"steps": 300 if force else 3}), (False, False)
    env.reset(seed=0)
    while not any(flags):
        flags = env.step([force])[2:4]
    assert flags == ends
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([force])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(("name", "steps"), [("khepera", 9), ("cartpole", 25)])
def test_the_vector_environment_is_gymnasiums_vector_of_single_ones(name, steps, mode):
    ours = make_vec_env(name, {"steps": steps}, num_envs=34, autoreset_mode=mode)
    single = make_env(name, {"steps": steps})
    makers = [lambda: type(single)(single.task, None, single._purpose)] * 34
    theirs = gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=gymnasium.vector.AutoresetMode(mode))
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert data_equivalence(ours.reset(seed=3), theirs.reset(seed=3), exact=True)
    ours.action_space.seed(0)
    lean, endings = np.linspace(0, 1, 34, dtype=np.float32)[:, None] * ours.single_action_space.high, np.zeros(2)
    for _ in range(2 * steps + 5):
        actions = ours.action_space.sample() + lean
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        endings += np.sum(result[2:4], axis=1)
        if mode == "Disabled" and (ended := result[2] | result[3]).any():
            assert data_equivalence(*(each.reset(options={"reset_mask": ended}) for each in (ours, theirs)), exact=True)
    assert endings.all()


def test_a_world_without_kernels_has_a_vector_environment_too():
    envs = make_vec_env(task=SAILING, num_envs=3)
    assert envs.reset(seed=0)[0].shape == (3, 2)
    assert envs.step(envs.action_space.sample())[1].max() < 0


def test_mistakes_are_named():
    with pytest.raises(ModevoError, match="population has no effect on an environment"):
        make_env("cartpole", {"population": 5})
    env = make_env("cartpole")
    env.reset()
    for action, message in (([0, 0], r"shape \(2,\); expected \(1,\)"), ([np.nan], "holds a NaN")):
        with pytest.raises(ModevoError, match=message):
            env.step(action)
