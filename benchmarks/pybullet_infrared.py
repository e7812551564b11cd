"""Compare PyBullet's ray sensors with the native formula; save them as tables; or fit them again.

    python benchmarks/pybullet_infrared.py [--out FOLDER] [--fit]

The error is the RMS over cells where either reads above 0.05, at the gaps that the formula was fitted for.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from modevo_ros.bullet.infrared import KHEPERA_RAYS, RayModel, Values, respond
from modevo_ros.bullet.tables import sample_table
from modevo_ros.tasks.wheeled import infrared
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.samples import write_samples

TARGETS = {"wall": infrared.WALL, "cylinder": infrared.CYLINDER}
GRID = {"angles": 90, "distances": 20, "first_gap": 0.005, "gap_step": 0.002}
GAPS = (GRID["first_gap"] + GRID["gap_step"] * np.arange(GRID["distances"]))[:, None, None]
BEARINGS = (-math.tau * np.arange(GRID["angles"]) / GRID["angles"])[:, None]
ACTIVE = 0.05


def formula(target: str) -> Values:
    """Shape (gaps, bearings, sensors)."""
    surface = TARGETS[target]
    bearing, reach = np.transpose([(sensor.bearing, sensor.reach) for sensor in infrared.KHEPERA_SENSORS])
    aside = (BEARINGS - bearing + math.pi) % math.tau - math.pi
    exponent = (reach - surface.shortfall - GAPS) / surface.decay - (aside / surface.width) ** 2
    return np.clip(1.2 * np.exp(exponent) - 0.2, 0, 1)


def error(target: str, model: RayModel = KHEPERA_RAYS) -> float:
    rays, wanted = sample_table(target, model, **GRID).readings, formula(target)
    return float(np.sqrt(np.mean((rays - wanted)[(rays > ACTIVE) | (wanted > ACTIVE)] ** 2)))


def traced(target: str, model: RayModel) -> Values:
    """What the rays read, by plane geometry, which is smooth and quick enough to fit. Points are complex numbers."""
    starts, directions = (rays[..., 0] + 1j * rays[..., 1] for rays in model.rays())
    towards, surface = np.exp(1j * BEARINGS)[..., None], model.radius + GAPS[..., None]
    if target == "wall":
        cosines = np.maximum((directions / towards).real, 1e-9)
        distances = (surface - (starts / towards).real) / cosines
    else:
        centre = ((surface + body.CYLINDER_RADIUS) * towards - starts) / directions
        cosines = np.sqrt(np.maximum(1 - (centre.imag / body.CYLINDER_RADIUS) ** 2, 0))
        distances = centre.real - body.CYLINDER_RADIUS * cosines
    return respond(model, model.gains(), abs(distances), cosines * (distances > 0) * (distances < model.length))


def fit() -> RayModel:
    from scipy.optimize import least_squares

    def model(values: Values) -> RayModel:
        """From degrees and millimetres, which have like sizes."""
        aims, reaches, (decay, taper, floor) = np.radians(values[:8]), values[8:16] / 1000, values[16:].tolist()
        fitted = {"aims": tuple(aims.tolist()), "reaches": tuple(reaches.tolist()), "decay": decay / 1000}
        return replace(KHEPERA_RAYS, **fitted, taper=taper, floor=floor)

    def residuals(values: Values) -> Values:
        return np.ravel([traced(target, model(values)) - formula(target) for target in TARGETS])

    sensors = infrared.KHEPERA_SENSORS
    start = [*(math.degrees(s.bearing) for s in sensors), *(1000 * s.reach + 5 for s in sensors), 6, 1, 0.05]
    return model(least_squares(residuals, start, diff_step=0.01, max_nfev=60).x)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="write wall.sample and cylinder.sample there")
    parser.add_argument("--fit", action="store_true", help="fit the rays to the formula, and print them (needs scipy)")
    arguments = parser.parse_args()
    rays = fit() if arguments.fit else KHEPERA_RAYS
    if arguments.fit:
        print(rays)
    for name in TARGETS:
        print(f"{name}: {error(name, rays):.3f} RMS")
        if arguments.out:
            write_samples(arguments.out / f"{name}.sample", sample_table(name, rays))
