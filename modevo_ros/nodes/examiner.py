"""The examiner node: it puts the controller node's controller through its task's test, and prints the result."""

from modevo_ros.graphs.arguments import UNSET
from modevo_ros.graphs.families import check_family
from modevo_ros.nodes.manager import Manager
from modevo_ros.runs.protocol import seed_for_test, unseen_seeds
from modevo_ros.runs.results import describe


class Examiner(Manager):
    """Tests the loaded controller on unseen episodes, in whatever world is there."""

    def __init__(self) -> None:
        super().__init__("examiner")
        seed = self.setting("seed", UNSET, f"Chooses the episodes; {UNSET} for the seed of the controller's run.")
        self._seed = None if seed == UNSET else seed
        unseen_seeds(self._seed or 0, self.episode_count)  # refuses a bad number before the wait for the other nodes

    def work(self) -> None:
        world, controller = self.episodes.description(), self.episodes.loaded_controller()
        task = self.protocol(controller, self.overrides)
        check_family(self.launch, task.name, controller.source)
        pace = f" at {self.speed:g}× real time (speed:=0 for no limit)" if self.speed and world.lock_step else ""
        self.get_logger().info(f"Running {controller.source} in {world.node}{pace}.")
        result = self.examine(controller, task, seed_for_test(controller, self._seed), self.speed)
        outcome = describe(result) if result else "stopped before the end of the first."
        name = self.episodes.description().world
        self.publish_results({name: result} if result else {})
        print(f"Controller on unseen {name} episodes: {outcome}", flush=True)
