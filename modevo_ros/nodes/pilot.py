"""The pilot node: it keeps the controller node's controller at work in the world until it is stopped."""

import itertools

from modevo_ros.nodes.episodes import Interrupted
from modevo_ros.nodes.manager import Manager
from modevo_ros.runs.protocol import MAX_EPISODES, seed_for_test, unseen_seeds


class Pilot(Manager):
    """Runs one endless episode on a robot, or one episode after another in a simulator that is in lock-step."""

    def __init__(self) -> None:
        super().__init__("pilot")
        self.finished = True  # it has no end to reach

    def work(self) -> None:
        world, controller = self.episodes.description(), self.episodes.loaded_controller()
        task = self.protocol(controller, self.overrides)
        self.get_logger().info(f"Driving {world.node} with {controller.source}, until you stop it.")
        self.set_state("driving")
        self.episodes.load(controller)
        self.episodes.cancelled = lambda: self.stop_asked or self.paused
        for seed in itertools.cycle(unseen_seeds(seed_for_test(controller, None), MAX_EPISODES)):
            self.wait_while_paused()
            if self.stop_asked:
                return
            try:
                self.episodes.play(task, int(seed), self.speed, endless=not world.lock_step)
            except Interrupted:
                self.episodes.halt()  # a robot stops, and must be armed again
