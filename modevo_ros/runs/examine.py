"""Put a controller through a test protocol, on episodes that no search has seen."""

from modevo_ros.networks.controller import Controller
from modevo_ros.runs.protocol import seed_for_test, unseen_seeds
from modevo_ros.runs.results import Result, provenance, summarise
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import make_evaluator


def examine(
    controller: Controller,
    task: Task,
    backend: str | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
) -> Result:
    """Return the result of a controller, and of the task's baselines, in the world that `backend` names.

    By default that is the world that the search used, and the episodes are those of the controller's own run.
    """
    world, seed = backend or task.training_world, seed_for_test(controller, seed)
    if episodes is None:
        usual = task.world_class(world).test_episodes
        episodes = controller.origin.get("test_episodes", usual) if world == task.training_world else usual
    seeds = unseen_seeds(seed, episodes)[None, : 1 if task.deterministic else None]
    evaluator = make_evaluator(task, world, workers)

    def result_of(tested: Controller) -> Result:
        return summarise(task, evaluator(task, tested.network, [tested.genome], seeds))

    result = result_of(controller) | provenance(controller, task, seed)
    baselines = {name: result_of(baseline) for name, baseline in task.baselines().items()}
    return result | {"baselines": baselines} if baselines else result
