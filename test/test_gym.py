"""The task `gym`, against Gymnasium's own loop."""

import json
import sys

import numpy as np
import pytest

import modevo_ros
from modevo_ros import ModevoError
from modevo_ros.runs.protocol import unseen_seeds
from modevo_ros.view.following import FollowedRun
from modevo_ros.view.panel import Panel

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces

SMALL = {
    "population": 8,
    "episodes": 1,
    "test_episodes": 5,
    "network.hidden": 3,
    "selection.candidates": 2,
    "selection.episodes": 2,
}
LOCK = """
import gymnasium, numpy as np

class Lock(gymnasium.Env):
    '''It pays for the action, from -2 to 2, that a noisy dial far from 0 shows. The other values never change.'''

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2, 2))
    action_space = gymnasium.spaces.Discrete(5, start=-2)

    def __init__(self, prize=1.0):
        self.prize = prize

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.show(), {}

    def show(self):
        self.dial = self.np_random.uniform(-2.5, 2.5)
        return np.array([[500 + 0.1 * self.dial, 0], [7, 0]], np.float32)

    def step(self, action):
        assert action in self.action_space
        reward = self.prize * (action == round(self.dial))
        return self.show(), reward, False, False, {}

gymnasium.register("Lock-v0", entry_point=Lock, max_episode_steps=20, reward_threshold=9)
"""


@pytest.fixture
def lock(tmp_path, monkeypatch):
    """The `env` of a module in the working folder, which nothing has imported."""
    name = f"lock_{tmp_path.name}"
    (tmp_path / f"{name}.py").write_text(LOCK)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield f"{name}:Lock-v0"
    gymnasium.registry.pop("Lock-v0", None)


def own_loop(env, controller, seeds):
    """Return each episode's return, as a user would get it."""
    returns = []
    for seed in seeds:
        (observation, _), total, ended = env.reset(seed=int(seed)), 0.0, False
        controller.reset()
        while not ended:
            action = controller.step(observation.ravel())
            is_discrete = isinstance(env.action_space, spaces.Discrete)
            observation, reward, *ends, _ = env.step(int(action[0]) if is_discrete else action.astype(np.float32))
            total, ended = total + float(reward), any(ends)
        returns.append(total)
    return returns


def test_the_recipe_ends_at_the_threshold_with_a_champion_that_holds_in_gymnasiums_own_loop(tmp_path):
    run = modevo_ros.evolve("gym", {"env": "CartPole-v1", "test_episodes": 5}, out=tmp_path, workers=1, seed=100)
    assert run.summary["ended_by"] == "solved_at"
    assert np.mean(own_loop(gymnasium.make("CartPole-v1"), modevo_ros.load_controller(tmp_path), range(10))) >= 475
    again = modevo_ros.evolve(tmp_path, out=tmp_path, workers=1)
    assert again.summary == run.summary


def test_a_result_is_the_return_in_gymnasiums_own_loop_with_keywords_and_the_envs_own_length(tmp_path):
    settings = SMALL | {"env": "Pendulum-v1", "env_kwargs.g": 3.0, "steps": 20, "generations": 2}
    run = modevo_ros.evolve("gym", settings, out=tmp_path, workers=1)
    returns = own_loop(gymnasium.make("Pendulum-v1", g=3.0), modevo_ros.load_controller(tmp_path), unseen_seeds(1, 5))
    assert run.summary["test"]["gymnasium"]["mean_fitness"] == pytest.approx(np.mean(returns), rel=1e-12)
    assert run.summary["steps"] == 2 * 8 * 20


def test_a_budget_of_steps_ends_a_run_that_can_go_on_and_keeps_its_normalisation(tmp_path):
    def evolve(name, **settings):
        return modevo_ros.evolve("gym", SMALL | {"env": "Pendulum-v1", "steps": 50}, out=tmp_path / name, **settings)

    whole, first = evolve("whole", max_steps=1500), evolve("parts", max_steps=500)
    assert (first.summary["ended_by"], first.summary["generations"]) == ("max_steps", 2)
    (tmp_path / "parts" / "summary.json").unlink()
    followed = FollowedRun(tmp_path / "parts")
    followed.update(Panel())
    assert followed.leader().inputs == whole.champion.inputs
    assert evolve("parts", max_steps=1500).champion.to_json() == whole.champion.to_json()
    assert evolve("timed", max_seconds=0).summary["ended_by"] == "max_seconds"
    problem = modevo_ros.Problem("gym", {"env": "Pendulum-v1", "steps": 50, "network.hidden": 3})
    assert problem.controller(whole.champion.genome).inputs == whole.champion.inputs
    heir = evolve("heir", generations=1, ancestor=tmp_path / "whole", env_kwargs={"g": 1.0})
    assert heir.champion.inputs == whole.champion.inputs


def test_an_env_of_the_users_is_normalised_solved_and_never_imported_by_a_file(lock, tmp_path, modevo, monkeypatch):
    (tmp_path / "mine.yaml").write_text(f"base: gym\nenv: '{lock}'")
    status, _, error = modevo("evolve", "mine.yaml")
    assert status == 2 and f"add env={lock}" in error and lock.split(":")[0] not in sys.modules

    assert modevo("evolve", "gym", f"env={lock}", "test_episodes=5", "--out", "run", "--workers", 1)[0] == 0
    champion = modevo_ros.load_controller("run")
    dial, *constants = champion.inputs
    assert (dial.mean, dial.deviation) == pytest.approx((500, 0.5 / 12**0.5), abs=0.02)  # of a uniform distribution
    assert [(port.mean, port.deviation) for port in constants] == [(0, 1), (7, 7), (0, 1)]
    assert np.mean(own_loop(gymnasium.make("Lock-v0"), champion, range(20))) > 8  # chance gives 4

    stored = json.loads(champion.to_json())
    stored["task"]["env"] = "trap:Trap-v0"
    (tmp_path / "trap.py").write_text("raise SystemExit('imported')")
    (tmp_path / "trap.json").write_text(json.dumps(stored))
    assert "a file may not import code" in modevo("evaluate", "trap.json")[2]
    assert "has a choice of" in modevo("evaluate", "run", "env=CartPole-v1")[2]


@pytest.mark.parametrize(
    ("observation", "action", "message"),
    [
        (spaces.Discrete(3), spaces.Discrete(2), "has a Discrete observation space"),
        (spaces.Dict({"a": spaces.Box(0, 1)}), spaces.Discrete(2), "has a Dict observation space"),
        (spaces.Box(0, 255, (96, 96, 3), np.uint8), spaces.Discrete(2), "with 27,648 values"),
        (spaces.Box(0, 1), spaces.MultiDiscrete([2, 2]), "has a MultiDiscrete action space"),
        (spaces.Box(0, 1), spaces.Box(0, np.inf), "whose value 0 runs from 0 to inf"),
    ],
)
def test_other_spaces_are_refused_by_name(observation, action, message, monkeypatch):
    cls = type("Odd", (gymnasium.Env,), {"observation_space": observation, "action_space": action})
    monkeypatch.setitem(gymnasium.registry, "Odd-v0", gymnasium.envs.registration.EnvSpec("Odd-v0", cls))
    with pytest.raises(ModevoError, match=message):
        modevo_ros.Problem("gym", {"env": "Odd-v0"})


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("env=pendulum", "not registered. Did you mean 'Pendulum-v1'"),
        ("env=no_such_module:X-v0", "cannot be imported .*no_such_module"),
        ("env_kwargs.colour=red", "env_kwargs gives no CartPole-v1 .*colour"),
        ("env_kwargs.max_episode_steps=5", "Set steps instead"),
    ],
)
def test_a_mistake_in_a_setting_is_named(setting, message, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(ModevoError, match=message):
        modevo_ros.Problem("gym", [setting])


@pytest.mark.parametrize("call", [modevo_ros.Problem, modevo_ros.make_env, modevo_ros.make_vec_env])
def test_without_the_extra_the_message_says_how_to_get_it(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(ModevoError, match=r"pip install '\.\[gym\]'"):
        call("gym")
