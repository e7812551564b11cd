"""Run many episodes of any `World`, step by step, in worker processes."""

import numpy as np
from numpy.typing import NDArray

from modevo_ros.networks.forward import ForwardPass
from modevo_ros.networks.network import Batch, Genomes, Runnable
from modevo_ros.networks.ports import Ports
from modevo_ros.tasks.catalog import PortableTask
from modevo_ros.tasks.seeds import Seeds
from modevo_ros.tasks.stopping import check_for_stop
from modevo_ros.tasks.tally import Tally, stack
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import count_workers

EPISODES_A_PROCESS = 3  # fewer do not pay for starting one
SHARES_A_PROCESS = 8  # so that none waits long for another at the end


class StepwiseEvaluator:
    """The `Evaluator` for the task's world of this name. Its results do not depend on `workers`."""

    def __init__(self, world: str, workers: int | None = None) -> None:
        self.world, self.workers = world, count_workers(workers)

    def __call__(self, task: Task, network: Runnable, genomes: Genomes, seeds: Seeds) -> Tally:
        circuits = network.batch(genomes), network.inputs, network.outputs
        episodes = np.arange(seeds.size)
        processes = min(self.workers, seeds.size // EPISODES_A_PROCESS)
        if processes < 2:
            return stack(_play(task, self.world, circuits, seeds, episodes)).reshaped(*seeds.shape)
        from joblib import Parallel, delayed  # unlike multiprocessing, it never runs the user's script again

        task.open_world(self.world).close()  # fails here, and compiles once
        shares, portable = np.array_split(episodes, min(seeds.size, SHARES_A_PROCESS * processes)), PortableTask(task)
        played = Parallel(processes)(delayed(_play)(portable, self.world, circuits, seeds, share) for share in shares)
        return stack([tally for share in played for tally in share]).reshaped(*seeds.shape)


def _play(
    task: Task, name: str, circuits: tuple[Batch, Ports, Ports], seeds: Seeds, episodes: NDArray[np.intp]
) -> list[Tally]:
    """Play some of the `episodes`, which count along the rows of `seeds`."""
    (batch, inputs, outputs), tallies = circuits, []
    with task.open_world(name) as world:
        for episode in episodes.tolist():
            check_for_stop()
            controller = ForwardPass(*batch.decoded(episode // seeds.shape[1]), inputs, outputs)
            for _ in world.play(controller, int(seeds.flat[episode])):
                pass
            tallies.append(world.tally())
    return tallies
