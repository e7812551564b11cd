"""What `robot:=` chooses: the node on the world's side of the contract."""

import shlex
from abc import ABC, abstractmethod
from pathlib import Path

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.reading import read_yaml
from modevo_ros.graphs.arguments import BOOLEAN, Argument, Values
from modevo_ros.graphs.families import FAMILIES
from modevo_ros.graphs.process import Process, Value
from modevo_ros.resources import find, shipped

ROBOT = Argument("sim", "sim, khepera, joints, a profile such as thymio, or external for a world node of your own.")
ROBOT_ARGUMENTS = {
    "speed": Argument("", "Simulated seconds a second while you watch; 0 for no limit. Empty: one for the task."),
    "backend": Argument("auto", "The physics; auto is pybullet if the task has it.", ("auto", "pybullet", "native")),
    "port": Argument("", "The serial port of robot:=khepera, such as /dev/ttyUSB0."),
    "driver": Argument("", "Settings of robot:=khepera or joints with spaces between them, as in 'baud=19200'."),
    "armed": Argument("false", "true lets the robot move once the checks pass, until a trial ends.", BOOLEAN),
}


class Robot(ABC):
    """A kind of world.

    Attributes:
        label: How messages name it.
        takes: Those of `ROBOT_ARGUMENTS` that have an effect on it. The others are refused.
        nodes: The names by which a parameter file addresses its node.
        simulated: Whether the launch starts the whole world, which then has its own clock and can move aside.
        layout: The name of its rviz layout, if it is not the one of the task's family.
    """

    label: str
    takes: tuple[str, ...]
    nodes: tuple[str, ...] = ()
    simulated = False
    layout = ""

    @abstractmethod
    def processes(self, values: Values, family: str, *, preset: bool) -> list[Process]:
        """Return its nodes, for a task of this family. `preset` says whether the launch is named after the family."""

    def usual_config(self) -> str | None:
        """Return the shipped config to evolve for it by default, if it has its own."""
        return None

    def usual_controller(self, values: Values, *tasks: str) -> str | None:
        """Return the shipped champion to run on it by default, for the first of `tasks` that has one, or None."""
        return None

    def settings(self, values: Values) -> str:
        """Return the `key=value` words that make a config evolve for this robot."""
        return ""


class Simulated(Robot):
    """The simulator node, in lock-step with the controller."""

    label, takes, simulated = "robot:=sim", ("speed", "backend"), True
    nodes = ("simulator", *(family.simulator for family in FAMILIES.values()))

    def processes(self, values: Values, family: str, *, preset: bool) -> list[Process]:
        parameters = {"task": family, "task_file": values["task"], "backend": values["backend"]}
        return [Process(FAMILIES[family].simulator if preset else "simulator", "simulator", parameters)]


class External(Robot):
    """A world node that the user starts."""

    label, takes = "robot:=external", ("speed",)

    def processes(self, values: Values, family: str, *, preset: bool) -> list[Process]:
        return []


class SerialKhepera(Robot):
    """A Khepera I or II on a serial port."""

    label, takes, nodes = "robot:=khepera", ("port", "driver", "armed"), ("khepera_driver",)

    def processes(self, values: Values, family: str, *, preset: bool) -> list[Process]:
        if not values["port"]:
            raise ModevoError(
                "robot:=khepera needs port:=, such as /dev/ttyUSB0 or the one that `modevo emulate` prints."
            )
        parameters = {"port": values["port"], "driver": values["driver"], **_driver_parameters(values)}
        return [Process("khepera_driver", "khepera_driver", parameters)]


class Profiled(Robot):
    """A wheeled robot with a ROS driver of its own. `robot:=` is its profile's name or path."""

    label, takes, nodes = "a profile's robot", ("armed",), ("robot_bridge",)
    layout = "room"

    def processes(self, values: Values, family: str, *, preset: bool) -> list[Process]:
        return [Process("robot_bridge", "robot_bridge", {"profile": values["robot"], **_driver_parameters(values)})]

    def usual_config(self) -> str:
        return "avoid"

    def usual_controller(self, values: Values, *tasks: str) -> str:
        path = _find_profile(values["robot"])
        name = read_yaml(path).get("name", path.stem)
        if not (ours := [f"{task}_{name}" for task in tasks if f"{task}_{name}" in shipped("champions", "json")]):
            evolve = f"modevo evolve avoid {self.settings(values)}"
            raise ModevoError(
                f"No champion is shipped for {name}. Run `{evolve}`, and give its folder as controller:=."
            )
        return ours[0]

    def settings(self, values: Values) -> str:
        return shlex.quote(f"profile={values['robot']}")


class Rehearsal(Robot):
    """The simulator stands in for the controller's own robot, behind the bridge."""

    label, takes, nodes = "a rehearsal under drive", ("armed",), ("simulator", "robot_bridge")
    layout, usual = "room", "goto_turtlebot3"

    def processes(self, values: Values, family: str, *, preset: bool) -> list[Process]:
        controller = {"controller": values["controller"]}
        return [
            Process("simulator", "stand_in", _stand_in_parameters(values)),
            Process("robot_bridge", "robot_bridge", {**controller, **_driver_parameters(values)}),
        ]

    def usual_controller(self, values: Values, *tasks: str) -> str:
        return self.usual


class Ros2Control(Robot):
    """A jointed robot that has `joint_states` and one of ros2_control's forward command controllers."""

    label = "robot:=joints"
    takes: tuple[str, ...] = ("driver", "armed")
    nodes: tuple[str, ...] = ("joint_driver",)

    def processes(self, values: Values, family: str, *, preset: bool) -> list[Process]:
        parameters = {"driver": values["driver"], "controller": values.get("controller", "")}
        return [Process("joint_driver", "joint_driver", {**parameters, **_driver_parameters(values)})]

    def usual_config(self) -> str:
        raise ModevoError("robot:=joints needs config:=reach or config:=hold, with overrides:=urdf=FILE.")

    def usual_controller(self, values: Values, *tasks: str) -> str:
        raise ModevoError(
            "robot:=joints needs a controller that was evolved for your robot. "
            "Run `modevo evolve reach urdf=FILE`, and give its folder as controller:=."
        )


class JointRehearsal(Ros2Control):
    """The simulator stands in for the controller's own jointed robot, and for its forward controller."""

    label, takes, nodes = Rehearsal.label, ("armed",), ("simulator", "joint_driver")

    def processes(self, values: Values, family: str, *, preset: bool) -> list[Process]:
        driver = super().processes(values | {"driver": "name=simulator"}, family, preset=preset)
        return [Process("simulator", "joint_stand_in", _stand_in_parameters(values)), *driver]


def _stand_in_parameters(values: Values) -> dict[str, Value]:
    return {"controller": values["controller"], "overrides": values["overrides"], "task_file": values["task"]}


def _driver_parameters(values: Values) -> dict[str, Value]:
    return {"task_file": values["task"], "armed": values["armed"] == "true"}


def _find_profile(name: str) -> Path:
    if path := find(name, shipped("profiles")):
        return path
    known = suggest(name, [*NAMED_ROBOTS, *shipped("profiles")])
    raise ModevoError(f"robot:={name} is neither a kind of robot, a shipped profile nor a file. {known}")


def choose_robot(name: str) -> Robot:
    """Return the kind of world that `robot:=NAME` stands for."""
    if name in NAMED_ROBOTS:
        return NAMED_ROBOTS[name]
    _find_profile(name)
    return PROFILED


NAMED_ROBOTS: dict[str, Robot] = {
    "sim": Simulated(),
    "external": External(),
    "khepera": SerialKhepera(),
    "joints": Ros2Control(),
}
PROFILED, REHEARSAL, JOINT_REHEARSAL = Profiled(), Rehearsal(), JointRehearsal()
ROBOTS = (*NAMED_ROBOTS.values(), PROFILED)
