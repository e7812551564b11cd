"""A task of one's own: tilt a beam to bring a rolling ball to its middle.

modevo evolve --task examples/ball_and_beam.py --out runs/ball
modevo evaluate runs/ball --task examples/ball_and_beam.py
"""

from dataclasses import dataclass

from modevo_ros.kit import Episode, Lanes, Port, Rows, Task, clip, noise, setting, sin, spread, stage

PERIOD = 0.02  # s
HALF_LENGTH = 0.5  # m
ROLLING = 5 / 7 * 9.81  # a solid ball's acceleration on a vertical slope, m/s²


class State(Episode):
    position: Lanes  # of the ball, from the middle, m
    speed: Lanes  # m/s
    tilt: Lanes  # a positive tilt rolls the ball towards +position, rad
    closeness: Lanes  # summed over the steps: 1 at the middle, 0 at either end


@dataclass(frozen=True)
class BallAndBeam(Task):
    name = "ball_and_beam"
    period = PERIOD
    inputs = (Port("position", "m", -HALF_LENGTH, HALF_LENGTH), Port("speed", "m/s", -1, 1))
    outputs = (Port("tilt", "rad", -0.3, 0.3),)
    measures = ("closeness", "position")
    weights = {"closeness": 1.0}  # noqa: RUF012

    steps: int = setting(250, "Control steps in an episode.", low=1, high=100_000)
    servo_speed: float = setting(1.5, "The fastest that the beam turns, rad/s.", low=0.01)
    sensor_noise: float = setting(0.002, "Scatter (s.d.) of the measured position, m.", low=0)

    @stage
    def reset(self, s: State):
        s.position = spread(s.random, 0.35)
        s.speed = spread(s.random, 0.2)

    @stage
    def sense(self, s: State, observation: Rows):
        observation[0] = s.position + noise(s.random, self.sensor_noise)
        observation[1] = s.speed

    @stage
    def act(self, s: State, action: Rows):
        reach = self.servo_speed * PERIOD
        s.tilt += clip(action[0] - s.tilt, -reach, reach)
        s.speed += ROLLING * sin(s.tilt) * PERIOD
        s.position += s.speed * PERIOD

    @stage
    def referee(self, s: State):
        s.closeness += 1.0 - abs(s.position) / HALF_LENGTH
        s.done = abs(s.position) > HALF_LENGTH

    def terms(self, tally):
        return {"closeness": tally["closeness"] / self.steps}

    def failures(self, tally):
        return {"off_centre": abs(tally["position"]) > 0.01}
