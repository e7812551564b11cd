"""A task in plain Python: sail a dinghy to a buoy, which may lie upwind.

modevo evolve --task examples/sailing.py episodes=8 --out runs/sailing
modevo replay runs/sailing --task examples/sailing.py --out voyage.csv
"""

import math

from modevo_ros.kit import Port, PythonTask, setting

NO_GO = math.radians(40)  # a boat that points closer to the wind than this makes no way


class Sailing(PythonTask):
    name = "sailing"
    period = 1.0  # s
    steps = 120
    inputs = (Port("buoy", "rad", -math.pi, math.pi), Port("wind", "rad", -math.pi, math.pi))  # from the bow
    outputs = (Port("turn", "rad/s", -0.8, 0.8),)
    weights = {"distance": -1.0, "steps": -0.1}  # noqa: RUF012

    top_speed: float = setting(2.0, "The boat's speed across the wind, m/s.", low=0.1)

    def reset(self, s):
        bearing, s.heading = s.random.uniform(-math.pi, math.pi, 2)
        s.x, s.y = 50 * math.cos(bearing), 50 * math.sin(bearing)  # of the buoy from the boat; the wind is from +x
        return self.observe(s)

    def step(self, s, action):
        s.heading = math.remainder(s.heading + action[0] * self.period, math.tau)
        speed = self.top_speed * min(max(abs(s.heading) / NO_GO - 1, 0), 1)
        s.x -= speed * math.cos(s.heading) * self.period
        s.y -= speed * math.sin(s.heading) * self.period
        s.distance = math.hypot(s.x, s.y)
        s.done = s.distance < 3
        return self.observe(s)

    def observe(self, s):
        return math.remainder(math.atan2(s.y, s.x) - s.heading, math.tau), -s.heading

    def failures(self, tally):
        return {"not_arrived": tally["distance"] >= 3}
