import numpy as np
import pytest

from modevo_ros import ModevoError, Problem, evaluate, load_controller
from modevo_ros.tasks.rollout import NativeEvaluator
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.stepwise.evaluator import StepwiseEvaluator

MLP = {"network.architecture": "mlp", "steps": 100}


@pytest.fixture(scope="module")
def problem():
    return Problem("cartpole", MLP, workers=1)


def random_genomes(problem, count):
    return np.random.default_rng(0).normal(size=(count, problem.genes))


def test_scores_equal_those_of_each_controller_stepped_by_hand(problem):
    genomes = random_genomes(problem, 5)
    scores = problem.evaluate(genomes, episodes=3, seed=7)
    assert scores.fitness.shape == (5,)
    for values in (scores.steps, scores.success, *scores.terms.values(), *scores.measures.values()):
        assert values.shape == (5, 3)
    world = problem.task.open_world()
    for index, genome in enumerate(genomes):
        fitness = []
        for episode, seed in enumerate(episode_seeds(Purpose.TRAINING, 7, 3)[0].tolist()):
            assert len(list(world.play(problem.controller(genome), seed))) == scores.steps[index, episode]
            assert world.state.angle == scores.measures["angle"][index, episode]
            fitness.append(problem.task.fitness(world.tally()))
        assert scores.fitness[index] == pytest.approx(np.mean(fitness))


@pytest.mark.parametrize("workers", [1, 2])
def test_stepping_a_world_gives_the_rollouts_tally(problem, workers):
    genomes, seeds = random_genomes(problem, 4), np.arange(12, dtype=np.uint32).reshape(4, 3)
    stepped, rolled = (
        evaluator(problem.task, problem.network, genomes, seeds)
        for evaluator in (StepwiseEvaluator("native", workers), NativeEvaluator())
    )
    np.testing.assert_equal(dict(stepped), dict(rolled))


def test_a_genome_becomes_a_controller_file_that_owns_its_weights(problem, tmp_path):
    genomes = random_genomes(problem, 1).astype(np.float32)
    controller, weights = problem.controller(genomes[0]), genomes[0].copy()
    genomes[:] = 0  # optimisers reuse their arrays
    controller.save(tmp_path / "mine.json")
    assert np.array_equal(load_controller(tmp_path / "mine.json").genome, weights)
    assert evaluate(tmp_path / "mine.json", episodes=3)["episodes"] == 3


@pytest.mark.parametrize(
    ("genomes", "options", "message"),
    [
        (np.zeros((3, 16)), {}, r"shape \(3, 16\); expected \(genomes, 17\)"),
        (np.zeros(17), {}, r"shape \(17,\)"),
        ([[0] * 17, [0]], {}, "rows of numbers of one length"),
        (np.zeros((0, 17)), {}, "no genomes"),
        (np.full((2, 17), np.nan), {}, r"genomes\[0, 0\] is nan"),
        (np.zeros((2, 17)), {"episodes": 0}, "episodes is 0"),
        (np.zeros((2, 17)), {"seed": 0.5}, "seed is 0.5"),
    ],
)
def test_bad_arguments_are_refused(problem, genomes, options, message):
    with pytest.raises(ModevoError, match=message):
        problem.evaluate(genomes, **options)


def test_the_rollout_itself_refuses_a_short_genome(problem):
    with pytest.raises(ModevoError, match="shape"):
        NativeEvaluator()(problem.task, problem.network, np.zeros((1, 5)), np.zeros((1, 1), np.uint32))


def test_what_only_a_search_would_use_is_refused():
    with pytest.raises(ModevoError, match="generations has no effect on a Problem"):
        Problem("cartpole", {"generations": 5})
    with pytest.raises(ModevoError, match=r"network\.architecture=mlp"):
        Problem("cartpole").genes  # noqa: B018
