"""Notice when a simulated clock stops, since the driver's deadlines then stop with it."""

from collections import deque

# Ours, in seconds.
CLOCK_PATIENCE = 0.25  # a simulated clock has stopped if it takes longer than this...
CLOCK_STEP = 0.025  # ...to advance by this much, as under a tenth of real time

NO_CLOCK = (
    "use_sim_time is true, but /clock is silent or nearly at a standstill. Run the simulator, or set it to false."
)


class ClockWatch:
    """Notices that a simulated clock has never come, has paused, crawls or was set back.

    Attributes:
        has_stopped: No deadline that is measured by that clock can be trusted now.
    """

    def __init__(self) -> None:
        self.has_stopped = True
        self._looks: deque[tuple[float, float]] = deque()  # wall and simulated times, over the last CLOCK_PATIENCE

    def look(self, wall_time: float, simulated_time: float) -> None:
        """Take the two clocks' readings. Call it many times in each `CLOCK_PATIENCE`."""
        looks = self._looks
        if looks and simulated_time < looks[-1][1]:
            looks.clear()
        looks.append((wall_time, simulated_time))
        while len(looks) > 2 and wall_time - looks[0][0] > CLOCK_PATIENCE:
            looks.popleft()
        self.has_stopped = simulated_time - looks[0][1] < CLOCK_STEP
