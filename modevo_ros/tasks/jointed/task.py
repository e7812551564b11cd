"""The base of the tasks for a jointed robot: its ports and limits come from a URDF, and its world is PyBullet."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.files.urdf import Urdf, read_urdf
from modevo_ros.files.urdf_joints import Joint, read_joints
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.jointed import defaults
from modevo_ros.tasks.jointed.masses import Load, Mass, body_masses, joint_loads
from modevo_ros.tasks.jointed.mechanism import Array, Mechanism, poses_of, range_of, scale_of
from modevo_ros.tasks.jointed.settings import Kinematics, Limits, Mode, RobotFile, Variation
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Task

# Ours.
SHORTEST_PERIOD = 0.002  # seconds
LONGEST_USUAL_EPISODE = 20.0  # seconds
USUAL_SPEED = 2.5  # times a joint's `scale_of`, a second: a velocity input's span, unless the joint's limit is lower


class Sensed(NamedTuple):
    """What a task makes of the joints' state."""

    inputs: list[float]
    error: float  # how far the robot is from where it should be: 0 when it is there, and about 1 when it is far
    is_near: bool  # within the tolerance
    speed: float = 0.0  # the mean square of the joints' velocities, each as a share of its input's span


@dataclass(frozen=True)
class JointedTask(Task):
    """A subclass says where the robot should be, and what a controller senses of that.

    A setting whose default depends on the robot is filled in when the task is built, so that a run and a controller
    file record its value. Without `urdf`, a task still has its ports and kinematics, which is all that a robot needs.
    """

    worlds: ClassVar = {"pybullet": "modevo_ros.bullet.jointed_world:JointedWorld"}
    files: ClassVar = {"urdf": ("pybullet",)}
    measures: ClassVar[tuple[str, ...]] = ("error", "last_error", "near", "settled", "effort", "wobble")
    stay: ClassVar[float]
    """The seconds at the end of an episode for which a success is within the tolerance."""

    steps: int = setting(0, "Control steps in an episode; 0 for as many as this robot needs.", low=0, high=1_000_000)
    period: float = setting(0.0, "Seconds in a control step; 0 to choose by the mode.", low=0, high=1)
    urdf: RobotFile | None = setting(RobotFile("arm"), "A URDF or xacro file, or a shipped robot's name.")
    xacro: dict[str, Any] = field(default_factory=dict, metadata={"doc": "The xacro file's arguments."})
    joints: list[str] = field(default_factory=list, metadata={"doc": "The driven joints; by default the motorised."})
    mode: Mode = setting("auto", "What is commanded: position, velocity or effort.")
    limits: dict[str, Limits] = field(default_factory=dict, metadata={"doc": "Narrower limits, by joint."})
    start: dict[str, tuple[float, float]] = field(default_factory=dict, metadata={"doc": "Start ranges, by joint."})
    variation: Variation = field(default_factory=Variation)
    kinematics: Kinematics = setting(Kinematics(), "A record of the URDF's joints, renewed whenever that is read.")

    # What a subclass gives

    @abstractmethod
    def take_aim(self, whole: Mechanism) -> None:
        """Check the task's own settings against the mechanism with no joint locked, and `fill` in their defaults."""

    @abstractmethod
    def observe(self, positions: Sequence[float], velocities: Sequence[float], target: Array | None) -> Sensed:
        """Return the inputs and the error, given the state of the `sensed` joints in SI units, and any target."""

    @property
    @abstractmethod
    def usual_seconds(self) -> float:
        """How long an episode must be for this robot."""

    @property
    def needless(self) -> frozenset[str]:
        """The names of the joints that the task has no use for. A motorised one is locked, unless `joints` has it."""
        return frozenset()

    def draw_target(self, random: Random) -> Array | None:
        """Return an episode's target, or None if the task takes none."""
        return None

    def usual_start(self, joint: Joint) -> tuple[float, float]:
        """Return the range in which a joint starts unless `start` names it."""
        return poses_of(joint)

    # Building

    def __post_init__(self) -> None:
        super().__post_init__()
        with self._blaming_the_file():
            if self.model:
                self.model.collision_meshes()
                self.fill(kinematics=Kinematics(read_joints(self.model.text).values()))
            elif not self.kinematics:
                raise SettingError("urdf", "is empty. Name a URDF or xacro file.")
            whole = Mechanism(self.limited_joints())
        self.take_aim(whole)
        driven = defaults.driven_joints(self.joints, whole.independent, self.needless)
        self.fill(joints=[joint.name for joint in driven])
        self.fill(mode=defaults.usual_mode(driven) if self.mode == "auto" else self.mode)
        with self._blaming_the_file():
            self._complete_limits(driven, Mechanism(self.limited_joints(), self.locked))
        self._check_start()
        self.fill(steps=self.steps or self.usual_steps)

    def fill(self, **settings: Any) -> None:
        """Give settings their values, while the task is being built."""
        for name, value in settings.items():
            object.__setattr__(self, name, value)

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except SettingError:
            raise
        except ModevoError as error:
            hint = " Give a xacro argument as xacro.NAME=VALUE." * ("xacro cannot expand" in str(error))
            raise SettingError("urdf" if self.urdf else "kinematics", f"cannot be used: {error}{hint}") from None

    def limited_joints(self) -> tuple[Joint, ...]:
        """Return all the URDF's joints, with `limits` applied."""
        check_names("limits", self.limits, (j for j in self.kinematics if j.type != "fixed" and not j.mimic))
        joints = []
        for joint in self.kinematics:
            try:
                joints.append(self.limits[joint.name].applied_to(joint) if joint.name in self.limits else joint)
            except SettingError as error:
                raise error.within(f"limits.{joint.name}") from None
        return tuple(joints)

    def _complete_limits(self, driven: list[Joint], mechanism: Mechanism) -> None:
        """Fill in the period, and a limit for each driven joint whose own cannot be the range of its output."""
        self.fill(period=self.period or defaults.usual_period(self.mode, len(mechanism.independent) > len(driven)))
        if self.period < SHORTEST_PERIOD:
            raise SettingError("period", f"is {self.period}; it must be at least {SHORTEST_PERIOD}.")
        loads = joint_loads(mechanism, body_masses(self.model, mechanism)) if self.model else []
        load_of, limits = dict(zip(mechanism.moving, loads, strict=False)), dict(self.limits)
        for joint in driven:
            own = limits.get(joint.name, Limits())
            if self.mode == "effort":
                limits[joint.name] = defaults.with_usable_effort(own, joint, load_of.get(joint))
            else:
                limits[joint.name] = defaults.with_usable_velocity(own, joint, self.period)
        self.fill(limits={name: own for name, own in limits.items() if own != Limits()})

    def _check_start(self) -> None:
        check_names("start", self.start, self.sensed)
        for joint in (joint for joint in self.sensed if joint.name in self.start):
            (low, high), (lower, upper) = self.start[joint.name], range_of(joint)
            if not lower <= low <= high <= upper:
                expected = f"[low, high] within the joint's {lower:g} to {upper:g}"
                raise SettingError(f"start.{joint.name}", f"is [{low:g}, {high:g}]; expected {expected}.")

    # The robot

    @cached_property
    def model(self) -> Urdf | None:
        """The robot's description, or None if there is no `urdf`."""
        arguments = {name: str(v).lower() if isinstance(v, bool) else str(v) for name, v in self.xacro.items()}
        return read_urdf(self.urdf.path, arguments) if self.urdf else None

    @cached_property
    def locked(self) -> frozenset[str]:
        """The names of the joints that stand still, and are neither driven nor sensed."""
        return self.needless.intersection(j.name for j in self.kinematics if j.is_motorised).difference(self.joints)

    @cached_property
    def mechanism(self) -> Mechanism:
        """The robot's kinematics, with `limits` applied and the `locked` joints fixed."""
        return Mechanism(self.limited_joints(), self.locked)

    @property
    def sensed(self) -> list[Joint]:
        """The driven and the free joints, in the order in which their positions and velocities are given."""
        return self.mechanism.independent

    @cached_property
    def driven(self) -> list[Joint]:
        """The joints that have an output, in that order."""
        return [next(joint for joint in self.sensed if joint.name == name) for name in self.joints]

    @cached_property
    def is_servoed(self) -> bool:
        """Whether a servo holds every joint, so that an action of 0 keeps the robot still."""
        return self.mode != "effort" and len(self.driven) == len(self.sensed)

    @cached_property
    def masses(self) -> list[Mass]:
        """The mass of each of the mechanism's bodies."""
        if not self.model:
            raise ModevoError(f"{self.name} cannot be simulated with no `urdf`. Name the robot's URDF or xacro file.")
        return body_masses(self.model, self.mechanism)

    @cached_property
    def loads(self) -> list[Load]:
        """The load on each of the mechanism's moving joints."""
        return joint_loads(self.mechanism, self.masses)

    def draw_start(self, random: Random) -> list[float]:
        """Return the position at which each sensed joint starts an episode."""
        return [random.uniform(*(self.start.get(joint.name) or self.usual_start(joint))) for joint in self.sensed]

    def draw_variation(self, random: Random) -> tuple[list[float], list[float]]:
        """Return an episode's factor on each body's mass, and the dry friction that is added to each one's joint."""
        masses = [1 + self.variation.mass * random.uniform(-1, 1) for _ in self.loads]
        return masses, [self.variation.friction * random.random() * load.weight for load in self.loads]

    def fingerprint(self) -> dict[str, str]:
        return {"urdf": self.model.digest} if self.model else {}

    def companion_files(self) -> list[Path]:
        return self.model.companions() if self.model and self.urdf and Path(self.urdf).is_absolute() else []

    # Ports and score

    @cached_property
    def outputs(self) -> Ports:
        if self.mode == "effort":
            units = ("N m", "N")
            return tuple(symmetric(f"{j.name}/effort_command", units[j.slides], j.effort) for j in self.driven)
        return tuple(symmetric(f"{j.name}/velocity_command", f"{unit_of(j)}/s", j.velocity) for j in self.driven)

    @property
    def usual_steps(self) -> int:
        """The steps of an episode unless `steps` is given, and the fewest of a test."""
        return math.ceil(min(self.usual_seconds, LONGEST_USUAL_EPISODE) / self.period)

    @property
    def stay_steps(self) -> int:
        """The last steps in which a success is within the tolerance."""
        return min(math.ceil(self.stay / self.period), self.steps)

    def for_test(self) -> Self:
        return replace(self, steps=max(self.steps, self.usual_steps))

    def terms(self, tally: Tally) -> NamedValues:
        return {name: tally[name] / np.maximum(tally.steps, 1) for name in self.weights}

    def failures(self, tally: Tally) -> NamedValues:
        settled = np.greater_equal(tally["settled"], self.stay_steps)
        return {"never_near": np.equal(tally["near"], 0), "unsettled": np.greater(tally["near"], 0) & ~settled}

    def figures(self, tally: Tally) -> NamedValues:
        return {"settling_time_s": (tally.steps - tally["settled"]) * self.period}


def check_names(key: str, names: Iterable[str], joints: Iterable[Joint]) -> None:
    """Refuse a name in the section `key` that is not one of these joints'."""
    known = [joint.name for joint in joints]
    for name in names:
        if name not in known:
            raise SettingError(f"{key}.{name}", f"is not a joint that moves by itself. {suggest(name, known)}")


def unit_of(joint: Joint) -> str:
    """Return the unit of a joint's position."""
    return "m" if joint.slides else "rad"


def symmetric(name: str, unit: str, span: float | None) -> Port:
    """Return a port that goes as far below 0 as above it."""
    assert span is not None
    return Port(name, unit, -span, span)


def velocity_port(joint: Joint) -> Port:
    """Return the input for a joint's velocity."""
    span = min(joint.velocity or math.inf, USUAL_SPEED * scale_of(joint))
    return symmetric(f"{joint.name}/velocity", f"{unit_of(joint)}/s", span)
