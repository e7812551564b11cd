"""PID control as a network, so that any search can tune it and any world can run it as a baseline."""

from dataclasses import dataclass

from modevo_ros.errors import suggest
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.networks.circuit import ONE, Activation
from modevo_ros.networks.fixed import FixedArchitecture, FixedNetwork
from modevo_ros.networks.ports import Ports, names
from modevo_ros.networks.wiring import Wiring


@dataclass(frozen=True)
class Loop:
    """One error, and the share of its PID's command that each of some outputs gets."""

    input: str
    outputs: dict[str, float]


@dataclass(frozen=True)
class Pid(FixedArchitecture):
    """Each loop has three genes: the gains on its input, on the input's integral and on its derivative.

    The integral passes through tanh at each step, which keeps it from winding up.
    """

    loops: tuple[Loop, ...] = setting((), "The loops. By default there is one from every input to every output.")
    integral_steps: float = setting(250.0, "Integral time of equal gains, in control steps.", low=1, high=1e6)
    derivative_steps: float = setting(25.0, "Derivative time of equal gains, in control steps.", low=0, high=1e6)

    def build(self, inputs: Ports, outputs: Ports) -> FixedNetwork:
        sensors, motors = names(inputs), names(outputs)
        for index, loop in enumerate(self.loops):
            for name, known, kind in ((loop.input, sensors, "input"), *((n, motors, "output") for n in loop.outputs)):
                if name not in known:
                    problem = f"has '{name}' in loop {index + 1}, which is not an {kind}. {suggest(name, known)}"
                    raise SettingError("loops", problem)
        return super().build(inputs, outputs)

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        errors, outputs = dict(zip(names(wiring.input_ports), wiring.inputs, strict=True)), names(wiring.output_ports)
        loops = self.loops or [Loop(sensor, {motor: 1.0}) for sensor in errors for motor in outputs]
        parts = {name: self._parts(wiring, errors[name]) for name in dict.fromkeys(loop.input for loop in loops)}
        commands = [(wiring.neuron(parts[loop.input], Activation.LINEAR), loop.outputs) for loop in loops]
        mixes = [{row: shares[motor] for row, shares in commands if motor in shares} for motor in outputs]
        return [_mix(wiring, mix or {ONE: 0.0}) for mix in mixes]

    def _parts(self, wiring: Wiring, error: int) -> list[int]:
        """Return the rows of an error, its integral and its derivative."""
        memory = total, before = wiring.rows(2)
        integral = _mix(wiring, {total: 1.0, error: 1 / self.integral_steps}, Activation.TANH)
        derivative = _mix(wiring, {error: self.derivative_steps, before: -self.derivative_steps})
        wiring.remember([integral, error], memory)
        return [error, integral, derivative]


def _mix(wiring: Wiring, weights: dict[int, float], activation: Activation = Activation.LINEAR) -> int:
    return wiring.neuron(list(weights), activation, weights=list(weights.values()))
