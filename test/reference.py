"""Slow, plain versions of the kernels, in float64, written from the paper and the fitted formula."""

import math

import numpy as np

BEARINGS = np.array([69.3, 42.1, 8.4, -15.8, -44.2, -74.3])
REACHES = np.array([19.5, 19.1, 17.7, 15.3, 20.0, 23.1])
SURFACES = {"wall": (0, 8.7, 36.1), "cylinder": (3.6, 6.85, 22.3)}


def logistic(x):
    return 1 / (1 + np.exp(-np.asarray(x, float)))


def layer(genes, values):
    """Each neuron's weights, then its bias."""
    return np.reshape(genes, (-1, len(values) + 1)) @ np.append(values, 1)


def nolfi_motors(architecture, genes, sensors, memory):
    """The four motor activations, from 0 to 1, and the next memory."""
    genes = np.asarray(genes, float)
    if architecture == "feedforward":
        return logistic(layer(genes, sensors)), memory
    if architecture == "hidden":
        return logistic(layer(genes[32:], logistic(layer(genes[:32], sensors)))), memory
    if architecture == "recurrent":
        outputs = logistic(layer(genes, np.append(sensors, memory)))
        return outputs[:4], outputs[4:]
    if architecture == "designed_modular":
        motors = genes.reshape(4, 15)
        weights = motors[:, 7:14] if sensors[6] else motors[:, :7]
        return logistic(weights @ sensors + motors[:, 14]), memory
    modules = layer(genes, sensors).reshape(4, -1, 2)
    return logistic([motor[motor[:, 1].argmax(), 0] for motor in modules]), memory


def infrared(surface, gap_mm, bearing_degrees):
    shortfall, decay, width = SURFACES[surface]
    aside = (bearing_degrees - BEARINGS + 180) % 360 - 180
    return np.clip(1.2 * np.exp((REACHES - shortfall - gap_mm) / decay - (aside / width) ** 2) - 0.2, 0, 1)


def readings(x, y, heading, cylinders, response=infrared):
    """In the paper's 600 × 350 mm arena; lengths in mm."""
    heading = math.degrees(heading)
    walls = ((300 - x, 0), (175 - y, 90), (300 + x, 180), (175 + y, 270))
    total = sum(response("wall", distance - 27.5, direction - heading) for distance, direction in walls)
    for cx, cy in cylinders:
        bearing = math.degrees(math.atan2(cy - y, cx - x)) - heading
        total += response("cylinder", math.hypot(cx - x, cy - y) - 27.5 - 11.5, bearing)
    return np.clip(total, 0, 1)


def drive(x, y, heading, left, right):
    """100 ms of a differential drive with a 53 mm wheel base, in small steps; lengths in mm."""
    for _ in range(200):
        turn = (right - left) / 53 * 0.0005
        x += (left + right) / 2 * 0.0005 * math.cos(heading + turn / 2)
        y += (left + right) / 2 * 0.0005 * math.sin(heading + turn / 2)
        heading += turn
    return x, y, heading
