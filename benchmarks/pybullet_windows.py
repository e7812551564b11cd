"""Measure what the PyBullet gripper achieves from each pose, and compare it with the native task's windows.

    python benchmarks/pybullet_windows.py [--trials 300]

The windows are the measured constants in modevo_ros/tasks/khepera/body.py. Lengths are printed in mm.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from modevo_ros.bullet.client import Client
from modevo_ros.bullet.collector import Collector, small_robot_client
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.plan import empty_rectangle

WALL = 0.3
ROOM = empty_rectangle(2 * WALL, 2 * WALL)


def grasp(client: Client, ahead: float, left: float) -> str:
    """What a pick-up does to a cylinder at this place in the robot's frame."""
    place = (ahead, left)
    world = Collector(client, ROOM, (0.0, 0.0, 0.0), [place])
    events = world.pick_up()
    if events.picked:
        return "lifted" if world.gripper.barrier() else "lifted unseen"
    (x, y, z), _ = client.pose(world.arena.cylinders[0])
    if events.hit_cylinder:
        return "toppled" if abs(z - body.CYLINDER_HEIGHT / 2) > 0.001 else "pushed"
    return "moved unseen" if math.dist((x, y), place) > 0.001 else "untouched"


def hits_wall(client: Client, distance: float, angle: float) -> bool:
    """For a wall whose inner face is `distance` from the robot's centre, and `angle` off straight ahead."""
    return Collector(client, ROOM, (WALL - distance, 0.0, angle)).pick_up().grasped_wall


def drops_outside(client: Client, ahead: float, distance: float, angle: float) -> bool:
    """Lift a cylinder from `ahead`, drive up to a wall placed as in `hits_wall`, and release."""
    run_up, steps = 0.16, 25
    way = np.array([math.cos(angle), math.sin(angle)])
    goal = np.array([WALL - distance, 0.0])
    start = goal - run_up * way
    world = Collector(client, ROOM, (*start, angle), [tuple(start + ahead * way)])
    world.pick_up()
    for left in range(steps, 0, -1):
        speed = (goal - world.robot.place()[:2]) @ way / (left * body.PERIOD)
        world.drive(speed, speed)
    return world.release().released


def back_off(client: Client) -> float:
    world = Collector(client, ROOM, (0.0, 0.0, 0.0))
    world.pick_up()
    return -world.robot.place()[0]


def in_grasp_window(ahead: float, left: float) -> bool:
    return body.GRASP_NEAR < ahead < body.GRASP_FAR and abs(left) < body.GRASP_HALF_WIDTH


def in_knock_window(ahead: float, left: float) -> bool:
    return body.KNOCK_NEAR < ahead < body.KNOCK_FAR and abs(left) < body.KNOCK_HALF_WIDTH


def wall_limit(angle: float) -> float:
    """The distance within which the windows have a pick-up hit a wall."""
    return body.SWEEP_AHEAD * math.cos(angle) + body.SWEEP_HALF_WIDTH * abs(math.sin(angle))


def drop_limit(ahead: float, angle: float) -> float:
    """The distance within which the windows have a release succeed."""
    return (ahead + body.DROP_BEYOND_GRASP) * math.cos(angle)


def edge(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Bisect for where `holds` stops holding, in mm."""
    for _ in range(7):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return 500 * (inside + outside)


def print_edges(client: Client) -> None:
    print(f"backs off {1000 * back_off(client):.1f} (BACK_OFF {1000 * body.BACK_OFF:.1f})")
    for left in (0.0, 0.008, 0.015):
        far = edge(lambda x, y=left: grasp(client, x, y) == "lifted", 0.06, 0.09)
        touched = edge(lambda x, y=left: grasp(client, x, y) != "untouched", 0.06, 0.1)
        print(f"{1000 * left:2.0f} to the left: lifts up to {far:.1f} ahead, touches up to {touched:.1f}")
    for ahead in (0.045, 0.055, 0.065):
        side = edge(lambda y, x=ahead: grasp(client, x, y) == "lifted", 0.0, 0.03)
        touched = edge(lambda y, x=ahead: grasp(client, x, y) != "untouched", 0.0, 0.05)
        print(f"{1000 * ahead:2.0f} ahead: lifts up to {side:.1f} sideways, touches up to {touched:.1f}")
    print("wall distance, measured (window): pick-up hits it; release succeeds after a grasp at 48, 58, 68")
    for degrees in (0, 20, 40, 60):
        angle = math.radians(degrees)
        row = [(edge(lambda d, a=angle: hits_wall(client, d, a), 0.03, 0.1), wall_limit(angle))]
        for ahead in (0.048, 0.058, 0.068):
            limit = edge(lambda d, x=ahead, a=angle: drops_outside(client, x, d, a), 0.028, 0.1)
            row.append((limit, drop_limit(ahead, angle)))
        print(f"{degrees:3}°", *(f"{measured:7.1f} ({1000 * window:.1f})" for measured, window in row))


def print_agreement(client: Client, trials: int) -> None:
    """On poses drawn from a region half as large again as each window."""
    random = np.random.default_rng(0)
    outcomes: dict[str, Counter[str]] = {name: Counter() for name in ("grasp", "knock", "neither")}
    for x, y in random.uniform((0.0, -0.05), (0.095, 0.05), (3 * trials, 2)):
        if math.hypot(x, y) > body.RADIUS + body.CYLINDER_RADIUS:
            window = "grasp" if in_grasp_window(x, y) else "knock" if in_knock_window(x, y) else "neither"
            outcomes[window][grasp(client, x, y)] += 1
    for window, counts in outcomes.items():
        print(f"cylinder in {window} window: {dict(counts.most_common())}")
    poses = random.uniform((body.GRASP_NEAR, 0.029, -1.3), (body.GRASP_FAR, 0.095, 1.3), (trials, 3))
    wall = np.mean([hits_wall(client, d, a) == (d < wall_limit(a)) for _, d, a in poses])
    drop = np.mean([drops_outside(client, x, d, a) == (d < drop_limit(x, a)) for x, d, a in poses])
    print(f"agreement on {trials} poses: wall hit {wall:.1%}, release {drop:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    trials = parser.parse_args().trials
    simulation = small_robot_client()
    print_edges(simulation)
    print_agreement(simulation, trials)
