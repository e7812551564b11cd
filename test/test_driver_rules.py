"""The driver's deadlines and rules, on clocks that the test sets. Nothing here waits, so load changes no result."""

import math

import numpy as np
import pytest
from emulation import direct

from modevo_ros import ModevoError, load_controller
from modevo_ros.robots.driver import TICK, Driver, State
from modevo_ros.robots.hardware import Hardware, HardwareError
from modevo_ros.robots.khepera.hardware import KheperaHardware
from modevo_ros.runs.protocol import task_for_test

CONTROLLER = load_controller("avoid")
TASK = task_for_test(CONTROLLER)
TURN = [0.04, -0.04]
PHASES = np.arange(0, 0.1, 0.013)  # when in a period a fault begins


class Wheels(Hardware):
    def __init__(self):
        self.speeds, self.readings, self.stale, self.brakes = (0, 0), [0.0] * 6, False, 0

    def configure(self, task):
        pass

    def watch(self):
        if self.stale:
            raise HardwareError("The readings are stale")

    def read(self):
        self.watch()
        return self.readings

    def apply(self, action, trial):
        self.speeds = tuple(action)

    def brake(self):
        self.speeds, self.brakes = (0, 0), self.brakes + 1


class Bench:
    """A driver's host, with a controller that answers `action` at once and with time in steps of a millisecond.

    `rate` is the pace of a simulated clock; None is a robot in real time.
    """

    def __init__(self, hardware=None, *, armed=True, rate=None, clock=None):
        self.episode, self.awaiting, self.busy = "one", False, False
        self.action, self.rivals, self.statuses, self.observations = TURN, [], [], []
        self.now, self.simulated, self.rate, self._clock = 0.0, 0.0, rate, clock
        self.hardware = hardware or Wheels()
        robot_clock = None if rate is None else lambda: self.simulated
        self.driver = Driver(self.hardware, self, armed=armed, wall_clock=self.wall, robot_clock=robot_clock)
        self.driver.configure(TASK)
        self.driver.take_controller(CONTROLLER)
        self.driver.begin_episode()
        self._tick_due, self.cycle_due = self.wall() + TICK / 3, self.driver.robot_clock() + TASK.period

    def wall(self):
        return self._clock.monotonic() if self._clock else self.now

    def run(self, seconds, until=lambda: False):
        """Return the time that passed."""
        start = self.wall()
        while self.wall() - start < seconds and not until():
            self.now, self.simulated = self.now + 0.001, self.simulated + 0.001 * (self.rate or 0)
            if self._clock:
                self._clock.sleep(0.001)
            if self.driver.robot_clock() >= self.cycle_due:
                self.cycle_due += TASK.period
                self.driver.cycle()
            if self.awaiting and self.action:
                self.awaiting = False
                self.driver.act(self.action)
            if self.wall() >= self._tick_due:
                self._tick_due = self.wall() + TICK
                self.driver.tick()
        return self.wall() - start

    def moves(self):
        return any(self.hardware.speeds)

    def start(self, phase=0.0):
        assert self.run(10, self.moves) < 10, self.statuses
        self.run(phase)
        return self

    def time_to_stop(self):
        return self.run(5, lambda: not self.moves())

    def stays_still(self):
        return self.run(3, self.moves) >= 3

    def send_reading(self, values, *, preview):
        self.awaiting = True
        self.observations.append(list(values))

    def after_reading(self):
        pass

    def set_busy(self, busy):
        self.busy = busy

    def show_status(self, status, *, warn):
        self.statuses.append(status)

    def show_pause(self, trouble):
        pass

    def rival_controllers(self):
        return self.rivals

    def unheard_controller(self):
        return []


FAULTS = {  # how to cause it, and the seconds within which the wheels stop
    "no action": (lambda bench: setattr(bench, "action", None), 0.2),
    "stale readings": (lambda bench: setattr(bench.hardware, "stale", True), TICK),
    "a NaN reading": (lambda bench: setattr(bench.hardware, "readings", [math.nan] * 6), 0.1),
    "an infinite reading": (lambda bench: setattr(bench.hardware, "readings", [0, 0, math.inf, 0, 0, 0]), 0.1),
    "a reading of None": (lambda bench: setattr(bench.hardware, "readings", [None] * 6), 0.1),
    "too few readings": (lambda bench: setattr(bench.hardware, "readings", [0.0]), 0.1),
    "a NaN action": (lambda bench: setattr(bench, "action", [0.0, math.nan]), 0.1),
    "a rival": (lambda bench: bench.rivals.append("Two controllers."), 0.1),
}


@pytest.mark.parametrize("rate", [None, 1.0])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_wheels_stop_in_time_and_stay_still(fault, rate):
    cause, deadline = FAULTS[fault]
    for phase in PHASES:
        bench = Bench(rate=rate).start(phase)
        cause(bench)
        assert bench.time_to_stop() <= deadline + 0.002
        assert bench.stays_still()
        assert not bench.driver.guard.armed
        assert bench.hardware.brakes > 5  # one stop command can be lost
        assert np.isfinite(bench.observations).all()


def test_a_silent_khepera_is_told_to_stop_in_time(monkeypatch):
    robot, firmware = direct("arena.cylinders=0")
    clock, answer, commands = robot.link.clock, firmware.answer, []

    def noting(request):
        if request.startswith(b"D"):
            commands.append((clock.monotonic(), request.strip() != b"D,0,0"))
        return answer(request)

    monkeypatch.setattr(firmware, "answer", noting)
    bench = Bench(KheperaHardware(robot), clock=clock)
    bench.moves = lambda: commands[-1][1]
    for phase in PHASES[::2]:
        bench.start(phase)
        firmware.change({"faults.silent": 1.0})
        began = clock.monotonic()
        bench.time_to_stop()
        assert next(when for when, turning in commands if when > began and not turning) - began <= 0.2
        firmware.change({"faults.silent": 0.0})


def test_a_short_pause_is_ridden_out_and_a_long_one_needs_the_operator():
    bench = Bench().start()
    bench.hardware.stale = True
    bench.run(1.9)
    assert bench.driver.diagnose() == (State.PAUSED, ["The readings are stale."])
    bench.hardware.stale = False
    assert bench.run(1, bench.moves) <= 0.1 + 0.002
    assert bench.driver.diagnose() == (State.MOVING, [])
    bench.hardware.stale = True
    bench.run(2.1)
    assert bench.statuses[-1].startswith("Disarmed. Nothing could be commanded for 2 s")
    bench.hardware.stale = False
    assert bench.stays_still()
    assert bench.driver.diagnose() == (State.READY, [])
    bench.driver.arm()
    bench.start()


def test_a_stop_is_immediate_and_latches():
    bench = Bench().start()
    bench.driver.stop("by hand")
    assert not bench.moves()
    assert bench.driver.diagnose() == (State.STOPPED, ["Stopped (by hand)."])
    with pytest.raises(ModevoError, match="was stopped"):
        bench.driver.arm()
    bench.driver.clear()
    assert bench.stays_still()
    bench.driver.arm()
    bench.start()


def test_nothing_moves_unarmed_or_for_a_controller_that_does_not_fit_or_answer():
    assert Bench(armed=False).stays_still()
    bench = Bench()
    bench.driver.take_controller(load_controller("cartpole"))
    assert bench.stays_still()
    assert "is a controller for cartpole" in bench.statuses[-1]
    bench.driver.take_controller(CONTROLLER)
    bench.action = None
    assert bench.stays_still()
    assert "Waiting for the controller" in bench.statuses[-1]


def test_a_wild_action_is_clamped():
    bench = Bench()
    bench.action = [50.0, -50.0]
    assert bench.start().hardware.speeds == (TASK.outputs[0].high, TASK.outputs[1].low)


def test_without_a_simulated_clock_nothing_moves_and_the_driver_says_why():
    bench = Bench(rate=0.0)
    assert bench.stays_still()
    assert "/clock is silent" in bench.statuses[-1]
    with pytest.raises(ModevoError, match="/clock is silent"):
        bench.driver.arm()
    bench.rate = 1.0
    bench.start()


@pytest.mark.parametrize("rate", [0.0, 0.02])
def test_a_simulated_clock_that_pauses_or_crawls_stops_the_wheels_in_real_time(rate):
    for phase in PHASES:
        bench = Bench(rate=1.0).start(phase)
        bench.rate = rate
        assert bench.time_to_stop() <= 0.3
        assert bench.stays_still()
        assert not bench.driver.guard.armed


def test_a_simulated_clock_that_is_set_back_stops_the_wheels():
    bench = Bench(rate=1.0).start()
    bench.simulated = 0.0
    assert bench.time_to_stop() <= TICK + 0.002


def test_a_procedure_is_dropped_when_the_clock_pauses():
    bench = Bench(rate=1.0)
    bench.hardware.prepare = lambda: iter(lambda: None, "never")
    bench.run(2, lambda: bench.busy)
    bench.rate = 0.0
    assert 0 < bench.run(2, lambda: not bench.busy) <= 0.3
    assert "A procedure broke off" in bench.statuses[-1]


@pytest.mark.parametrize("rate", [0.2, 3.0])
def test_a_slow_or_fast_simulator_is_followed_without_a_stop(rate):
    bench = Bench(rate=rate).start()
    steps = bench.driver.trial.steps
    assert bench.time_to_stop() >= 5
    assert bench.driver.trial.steps - steps == pytest.approx(5 * rate / TASK.period, abs=1)
    assert bench.driver.cycle_seconds == pytest.approx(TASK.period / rate, abs=0.002)


def test_hardware_that_cannot_brake_is_refused_when_it_is_built():
    class Brakeless(Hardware):
        configure = read = apply = Wheels.configure

    with pytest.raises(TypeError, match="brake"):
        Brakeless()
