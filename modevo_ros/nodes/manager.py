"""What the evolution manager, the examiner and the pilot share: a job on its own thread, services and a test."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

from std_msgs.msg import String

from modevo_ros.files.overrides import Overrides, nested, split_settings
from modevo_ros.graphs.arguments import checked_speed
from modevo_ros.networks.controller import Controller
from modevo_ros.nodes import contract
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.nodes.episodes import POLL, Episodes, Interrupted
from modevo_ros.runs.protocol import task_for_test, unseen_seeds
from modevo_ros.runs.results import Result, provenance, summarise, verdict
from modevo_ros.tasks.catalog import choose_task
from modevo_ros.tasks.stopping import stoppable
from modevo_ros.tasks.tally import Tally, stack
from modevo_ros.tasks.task import Task


class Manager(ModevoNode, ABC):
    """The base of a node that runs episodes. A subclass gives `work`, and the process ends when that returns."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.launch = self.setting("launch", "", "The launch that started it; a preset refuses another's task.")
        self.episode_count = self.setting("episodes", 5, "Unseen episodes in which the controller is examined.")
        self.speed = checked_speed(self.setting("speed", 1.0, "Times real time while you watch; 0 for no limit."))
        settings = split_settings(self.setting("overrides", "", "key=value settings, with spaces between them."))
        self.own_file = self.setting("task_file", "", "A Python file with your own task, network or search.") or None
        self.own_task = choose_task(self.own_file)
        self.overrides = nested(settings) | self.own_task
        self.episodes = Episodes(self)
        self.paused = self.stop_asked = self.finished = False
        self._state = "starting"
        self._states = self.create_publisher(String, "~/state", contract.LATCHED)
        self._captions = contract.CAPTION.publisher(self)
        self._test_results = contract.TEST_RESULTS.publisher(self)
        self._add_service("pause", lambda: setattr(self, "paused", True), "Pausing after this generation or episode.")
        self._add_service("resume", lambda: setattr(self, "paused", False), "Resumed.")
        self._add_service("stop", lambda: setattr(self, "stop_asked", True), "Stopping, with the result so far.")
        self._thread = threading.Thread(target=self._work, daemon=True)
        self.set_state(self._state)

    @abstractmethod
    def work(self) -> None:
        """Do the job, on a thread of its own. `Interrupted` ends it quietly."""

    def protocol(self, controller: Controller, overrides: Overrides = ()) -> Task:
        """Wait for a world, and return the task on which this controller is tested in it."""
        world = self.episodes.description()
        task = task_for_test(controller, overrides, world.world)
        if world.lock_step and world.world not in task.worlds:  # the simulator still has another task's physics
            return task_for_test(controller, overrides)
        return task

    def set_state(self, state: str) -> None:
        """Publish the job's new state, such as "evolving", on `~/state`."""
        self._state = state
        self._states.publish(String(data=state))

    def caption(self, **items: object) -> None:
        """Publish what is being shown, as `name=value` lines for the world to draw."""
        self._captions.publish(String(data="\n".join(f"{name}={value}" for name, value in items.items())))

    def publish_results(self, results: dict[str, Result]) -> None:
        """Publish the results of tests by the name of their world, as `test` in summary.json has them."""
        self._test_results.publish(String(data=json.dumps(results)))

    def wait_while_paused(self, before: Callable[[], None] = lambda: None) -> None:
        """If the job is paused, call `before` and wait until it resumes. Raises `Interrupted` if the node is ending."""
        if self.paused and not self.stop_asked:
            before()
            state = self._state
            self.set_state("paused")
            while self.paused and not self.stop_asked and not self.ending.wait(POLL):
                pass
            self.set_state(state)
        self._raise_if_ending()

    def _raise_if_ending(self) -> None:
        if self.ending.is_set():
            raise Interrupted

    def examine(self, controller: Controller, task: Task, seed: int, speed: float) -> Result | None:
        """Run the controller on unseen episodes in the world, and return its result.

        After a stop, the result covers the episodes that were finished, and is None if there were none.
        """
        self.set_state("examining")
        self.episodes.cancelled = lambda: self.stop_asked
        episodes = unseen_seeds(seed, self.episode_count)[: 1 if task.deterministic else None].tolist()
        tallies: list[Tally] = []
        details = provenance(controller, task, seed)
        try:
            self.episodes.load(controller)
            for number, episode_seed in enumerate(episodes, 1):
                self.wait_while_paused()
                self.caption(episode=f"{number}/{len(episodes)}")
                tallies.append(self.episodes.play(task, episode_seed, speed))
                self.get_logger().info(f"Episode {number} of {len(episodes)}: {verdict(task, tallies[-1])}")
            if self.episodes.description().lock_step and (baselines := task.baselines()):  # never on a robot
                details["baselines"] = {
                    name: self._examine_baseline(name, other, task, episodes) for name, other in baselines.items()
                }
                self.episodes.load(controller)
        except Interrupted:
            if self.ending.is_set():
                raise
            self.episodes.halt()
        self.episodes.cancelled = lambda: False
        if tallies and (asked := [name for name in task.measures if name not in self.episodes.description().measures]):
            details["from_operator"] = asked
        return summarise(task, stack(tallies)) | details if tallies else None

    def _examine_baseline(self, name: str, baseline: Controller, task: Task, seeds: list[int]) -> Result:
        self.episodes.load(baseline)
        self.caption(baseline=name)
        return summarise(task, stack([self.episodes.play(task, seed) for seed in seeds]))

    def spin(self, poll: float) -> None:
        self._thread.start()
        super().spin(poll)

    def close(self) -> None:
        if self._thread.is_alive():
            self._thread.join()
        self.episodes.halt()

    def _work(self) -> None:
        try:
            with stoppable(self._raise_if_ending):
                self.work()
            self.finished = True
            self.set_state("finished")
        except Interrupted:
            pass
        except Exception as error:
            self.fail(error)
        self.ending.set()

    def _add_service(self, name: str, effect: Callable[[], None], answer: str) -> None:
        def serve() -> str:
            effect()
            self.get_logger().info(answer)
            return answer

        self.create_trigger_service(name, serve)
