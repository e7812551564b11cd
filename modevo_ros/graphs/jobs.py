"""What a launch does: the nodes on the controller's side of the contract."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from modevo_ros.graphs.arguments import Argument, Values, checked_speed, whole_number
from modevo_ros.graphs.families import settings_of_controller, task_of_config
from modevo_ros.graphs.process import Process, Role, Value
from modevo_ros.graphs.robots import JOINT_REHEARSAL, REHEARSAL, Robot

_EXAMINING = {
    "overrides": Argument("", "Settings with spaces between them, as in 'steps=400 arena.cylinders=3'."),
    "task": Argument("", "A Python file with your own task, network or search; it is run."),
    "episodes": Argument("5", "Unseen episodes in which the controller is examined."),
}


class Job(ABC):
    """What a launch does with a world. Its launch file is NAME.launch.py, where NAME is its key in `JOBS`.

    Attributes:
        arguments: Its own launch arguments.
        nodes: The names of its nodes, by which a parameter file addresses them.
    """

    arguments: Mapping[str, Argument]
    nodes: tuple[str, ...]

    def robot_for(self, robot: Robot, controller: str) -> Robot:
        """Return the kind of world to start, given the one that `robot:=` names, and `controller:=` if any."""
        return robot

    @abstractmethod
    def complete(self, values: Values, robot: Robot, usual: str) -> Values:
        """Return the values with the config or controller filled in. `usual` is the shipped one to fall back on."""

    @abstractmethod
    def task(self, values: Values) -> str:
        """Return the name of the task that it will run, or anything else if that is not clear."""

    @abstractmethod
    def processes(self, launch: str, values: Values) -> list[Process]:
        """Return its nodes. If none of them leads, the launch runs until it is stopped."""


class Evolve(Job):
    """Evolves a controller, shows the leaders in the world, and tests the champion there."""

    arguments: Mapping[str, Argument] = {
        "config": Argument("", "A YAML file or a shipped name. Empty: the robot's, or the defaults of `task`."),
        "out": Argument("", "The run folder, new or to resume. Empty: a new one under runs/."),
        "seed": Argument("", "The run's seed. Empty: the config's."),
        "generations": Argument("", "Generations to score. Empty: the config's."),
        "population": Argument("", "Genomes in a generation. Empty: the config's."),
        "evaluator": Argument(
            "", "native, or graph to send every episode through the nodes. Empty: the config's.", ("native", "graph")
        ),
        "workers": Argument("0", "Threads for the search; 0 for one a core. Results do not depend on it."),
        **_EXAMINING,
    }
    nodes = ("neural_controller", "evolution_manager")

    def complete(self, values: Values, robot: Robot, usual: str) -> Values:
        config = values["config"] or ("" if values["task"] else robot.usual_config() or usual)
        return values | {"config": config, "overrides": f"{robot.settings(values)} {values['overrides']}".strip()}

    def task(self, values: Values) -> str:
        return task_of_config(values["config"]) if values["config"] else values["task"]

    def processes(self, launch: str, values: Values) -> list[Process]:
        parameters = (
            _manager_parameters(launch, values)
            | {name: values[name] for name in ("config", "out", "evaluator")}
            | {name: whole_number(values, name) for name in ("generations", "population", "workers")}
        )
        return [
            Process("neural_controller", "neural_controller", {"held_by": "evolution_manager"}),
            Process("evolution_manager", "evolution_manager", parameters, Role.LEADS),
        ]


class Run(Job):
    """Tests a controller on unseen episodes, and prints the result."""

    arguments: Mapping[str, Argument] = {
        "controller": Argument("", "A controller file, a run folder or a shipped champion. Empty: the robot's."),
        "seed": Argument("", "Chooses the episodes. Empty: the seed of the controller's run."),
        **_EXAMINING,
    }
    nodes = ("neural_controller", "examiner")

    def complete(self, values: Values, robot: Robot, usual: str) -> Values:
        return values | {"controller": values["controller"] or robot.usual_controller(values, "avoid") or usual}

    def task(self, values: Values) -> str:
        return str(settings_of_controller(values["controller"]).get("task", ""))

    def processes(self, launch: str, values: Values) -> list[Process]:
        parameters = {"controller": values["controller"], "held_by": "examiner"}
        return [
            Process("neural_controller", "neural_controller", parameters),
            Process("examiner", "examiner", _manager_parameters(launch, values), Role.LEADS),
        ]


class Drive(Job):
    """Keeps a controller at work until the launch is stopped."""

    arguments: Mapping[str, Argument] = {
        "controller": Run.arguments["controller"],
        **{name: _EXAMINING[name] for name in ("overrides", "task")},
    }
    nodes = ("neural_controller", "pilot")

    def robot_for(self, robot: Robot, controller: str) -> Robot:
        """Return the kind of world to start.

        In simulation, a robot that the bridge or the joint driver would drive is rehearsed behind that node.
        """
        settings = settings_of_controller(controller or REHEARSAL.usual)
        if robot.simulated and "kinematics" in settings:
            return JOINT_REHEARSAL
        profile = settings.get("profile")
        is_bridged = isinstance(profile, dict) and profile.get("sensing") in ("ranges", "scan")
        return REHEARSAL if robot.simulated and is_bridged else robot

    def complete(self, values: Values, robot: Robot, usual: str) -> Values:
        return values | {"controller": values["controller"] or robot.usual_controller(values, "goto", "avoid") or usual}

    def task(self, values: Values) -> str:
        return JOBS["run"].task(values)

    def processes(self, launch: str, values: Values) -> list[Process]:
        parameters = {"task_file": values["task"], "overrides": values["overrides"]}
        return [
            Process("neural_controller", "neural_controller", {"controller": values["controller"], "held_by": "pilot"}),
            Process("pilot", "pilot", {**parameters, "speed": checked_speed(values["speed"])}, Role.LEADS),
        ]


def _manager_parameters(launch: str, values: Values) -> dict[str, Value]:
    return {
        "launch": launch,
        "task_file": values["task"],
        "overrides": values["overrides"],
        "seed": whole_number(values, "seed"),
        "episodes": whole_number(values, "episodes"),
        "speed": checked_speed(values["speed"]),
    }


JOBS: dict[str, Job] = {"evolve": Evolve(), "run": Run(), "drive": Drive()}
