"""Play an episode and keep what a picture of it needs, in bounded memory however long it lasts."""

from dataclasses import dataclass

from modevo_ros.analysis.thinning import Thinning
from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller
from modevo_ros.tasks.scene import Shape, Vector
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import World

MAX_FRAMES = 400
MAX_MOMENTS = 10_000
SHORTEST_FRAME = 0.04  # seconds; viewers slow down a GIF that is much faster


@dataclass(frozen=True, slots=True)
class Frame:
    """The scene and the tally at a `time` in seconds."""

    time: float
    shapes: list[Shape]
    tally: Tally


@dataclass(frozen=True, slots=True)
class Moment:
    """The start of a control step: its time in seconds, the robot's position in metres, and what was done."""

    time: float
    position: Vector | None
    action: list[float]
    winners: dict[str, int]


@dataclass(frozen=True)
class Recording:
    """All that a `Film` shows of an episode."""

    task: Task
    frames: list[Frame]  # `interval` seconds apart, and then the episode's end
    interval: float
    moments: list[Moment]


def record(world: World, controller: Controller, seed: int) -> Recording:
    """Play the episode with this seed, and return what a film of it needs."""
    period = world.task.period
    frames = Thinning[Frame](period * max(1, round(SHORTEST_FRAME / period)), MAX_FRAMES)
    moments = Thinning[Moment](period, MAX_MOMENTS)
    time = 0.0

    def frame() -> Frame:
        return Frame(time, world.scene(), world.tally())

    def moment() -> Moment:
        return Moment(time, world.position(), action.tolist(), controller.winners())

    def watch(seconds: float) -> None:
        nonlocal time
        time += seconds
        frames.offer(time, frame)
        moments.offer(time, moment)

    controller.reset()
    observation = world.reset(seed)
    if not world.scene():
        raise ModevoError(f"The task {world.task.name} has nothing to draw. Give it a `scene` method, or write a .csv.")
    world.watch = watch
    while not world.done:
        action, began = controller.step(observation), time
        watch(0.0)
        observation = world.step(action)
        time = max(time, began + period)
    world.watch = None
    return Recording(world.task, [*frames.items, frame()], frames.interval, moments.items)
