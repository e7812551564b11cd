"""A controller as C99 with no dependencies and no heap.

Each unit of the circuit becomes one statement, with the operations of `think` in their order, so the results
agree to the bit wherever `float` is IEEE single precision.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from modevo_ros.files.outputs import write_outputs
from modevo_ros.kernels.maths import TANH_DENOMINATOR, TANH_LIMIT, TANH_NUMERATOR
from modevo_ros.networks.circuit import ONE, ROWS, UPDATES, Activation, Kind, Unit, scaling_of
from modevo_ros.networks.controller import LARGEST_INPUT, Controller
from modevo_ros.networks.ports import Ports

_HEADER = """\
/* A controller from `modevo export`. Call controller_reset once, then controller_step every CONTROLLER_PERIOD.
 *
{ports}
 */
#ifndef CONTROLLER_H
#define CONTROLLER_H

#define CONTROLLER_INPUTS {inputs}
#define CONTROLLER_OUTPUTS {outputs}
#define CONTROLLER_PERIOD {period} /* seconds */

#ifdef __cplusplus
extern "C" {{
#endif

typedef struct {{
    float neuron[{rows}];
}} controller_state;

void controller_reset(controller_state *state);

/* Gives 0. If an input is NaN or infinite it gives -1, commands rest and leaves the state as it was. */
int controller_step(controller_state *state, const float *in, float *out);

#ifdef __cplusplus
}}
#endif

#endif
"""

_SOURCE = """\
/* From `modevo export`. Do not compile it with -ffast-math. */
#include "controller.h"

/* A fused multiply-add would round differently from the simulation. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif

static float clip(float x, float limit)
{{
    return x < -limit ? -limit : x > limit ? limit : x;
}}
{functions}
void controller_reset(controller_state *state)
{{
    for (int row = 0; row < {rows}; row++)
        state->neuron[row] = 0.0f;
}}

static void update(float *n)
{{
{units}
}}

int controller_step(controller_state *state, const float *in, float *out)
{{
    float *n = state->neuron;
    for (int port = 0; port < CONTROLLER_INPUTS; port++) {{
        if (!(in[port] > -{largest} && in[port] < {largest})) {{ /* a NaN fails both */
{rest}
            return -1;
        }}
    }}
{inputs}
    for (int pass = 0; pass < {updates}; pass++)
        update(n);
{outputs}
    return 0;
}}
"""


def _number(value: float) -> str:
    """Return the shortest literal that gives this float32."""
    return f"{np.float32(value)!s}f"


_A0, _A1, _A2, _B0, _B1, _B2, _B3 = map(_number, (*TANH_NUMERATOR, *TANH_DENOMINATOR))

# Only those that a controller calls are written, since an unused one is a warning.
_FUNCTIONS = {
    "squash(": f"""
/* tanh, within 1e-4. */
static float squash(float value)
{{
    const float x = clip(value, {_number(TANH_LIMIT)}), xx = x * x;
    return x * ({_A0} + xx * ({_A1} + xx * ({_A2} + xx)))
        / ({_B0} + xx * ({_B1} + xx * ({_B2} + xx * {_B3})));
}}
""",
    "rectify(": """
/* ReLU. A NaN stays NaN. */
static float rectify(float x)
{
    return 0.0f > x ? 0.0f : x;
}
""",
    "level(": """
/* The nearest of intervals + 1 evenly spaced values from middle - gain to middle + gain, for an x from -1 to 1. */
static float level(float x, float middle, float gain, float intervals)
{
    const float steps = (1.0f - x) * 0.5f * intervals + 0.5f;
    const float below = steps >= 0.0f ? (float)(long)steps : steps; /* a NaN stays NaN */
    return middle + gain - below * (2.0f * gain / intervals);
}
""",
}
_ACTIVATIONS = {
    Activation.LINEAR: "{}",
    Activation.TANH: "squash({})",
    Activation.LOGISTIC: "0.5f * squash(0.5f * ({})) + 0.5f",
    Activation.SIGNED_LOGISTIC: "squash(0.5f * ({}))",
    Activation.RELU: "rectify({})",
}


def _statements(unit: Unit, weights: Iterator[float]) -> Iterator[str]:
    """Yield the lines of C that compute one unit. A sum takes its weights from `weights`."""
    sources = [f"n[{row}]" for row in unit.sources]
    store = f"n[{unit.target}] = {_ACTIVATIONS[unit.activation]};"
    if unit.kind == Kind.SUM:
        terms = ["0.0f", *(f"{_number(next(weights))} * {source}" for source in sources)]
        yield store.format("\n        + ".join(" + ".join(terms[at : at + 4]) for at in range(0, len(terms), 4)))
    elif unit.kind == Kind.COPY or len(sources) == 2:
        yield store.format(sources[-1])
    else:
        yield "{ /* the module with the highest selector wins */"
        yield f"    float highest = {sources[0]}, value = {sources[1]};"
        for selector, value in zip(sources[2::2], sources[3::2], strict=True):
            yield f"    if ({selector} > highest) {{ highest = {selector}; value = {value}; }}"
        yield f"    {store.format('value')}"
        yield "}"


def _port_lines(array: str, ports: Ports) -> Iterator[str]:
    for index, port in enumerate(ports):
        line = f"{port.name}: {port.low:g} to {port.high:g} {port.unit}".rstrip()
        # Names come from a file. Without * \ ? and line breaks, none can end the comment.
        yield f" * {array}[{index}]  " + re.sub(r"[^\w .:/^+-]", "_", line, flags=re.ASCII)


def _block(lines: list[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)


def c_files(controller: Controller) -> dict[str, str]:
    """Return the text of `controller.h` and `controller.c`, by name."""
    circuit, count = controller.circuit, len(controller.inputs)
    scaling, weights = scaling_of(controller.inputs, controller.outputs), iter(controller.weights)
    units = [line for unit in circuit.units() for line in _statements(unit, weights)] or ["(void)n;"]
    inputs, outputs = [], []
    for port, (gain, mean, _) in enumerate(scaling[:count]):
        centred = f"(in[{port}] - ({_number(mean)}))" if mean else f"in[{port}]"
        inputs.append(f"n[{1 + port}] = {centred} * {_number(gain)};")
    for port, (row, (gain, middle, intervals)) in enumerate(zip(circuit.outputs, scaling[count:], strict=True)):
        value, numbers = f"clip(n[{row}], 1.0f)", ", ".join(map(_number, (middle, gain, intervals)))
        value = f"level({value}, {numbers})" if intervals else f"{_number(middle)} + {_number(gain)} * {value}"
        outputs.append(f"out[{port}] = {value};")
    calls = _block(units + outputs)
    header = _HEADER.format(
        ports="\n".join([*_port_lines("in", controller.inputs), *_port_lines("out", controller.outputs)]),
        inputs=count,
        outputs=len(outputs),
        period=_number(controller.period),
        rows=circuit.code[ROWS],
    )
    source = _SOURCE.format(
        functions="".join(text for call, text in _FUNCTIONS.items() if call in calls),
        rows=circuit.code[ROWS],
        units=_block(units),
        inputs=_block([f"n[{ONE}] = 1.0f;", *inputs]),
        updates=circuit.code[UPDATES],
        outputs=_block(outputs),
        largest=_number(LARGEST_INPUT),
        rest=_block([f"        out[{index}] = {_number(port.rest)};" for index, port in enumerate(controller.outputs)]),
    )
    return {"controller.h": header, "controller.c": source}


def export(controller: Controller, folder: Path, *, force: bool = False) -> list[Path]:
    """Write both files into `folder`, and return their paths. A user's own files are replaced only with `force`."""
    files = c_files(controller)
    write_outputs(folder / "controller.c", files, force=force)
    return [folder / name for name in files]
