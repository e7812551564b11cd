"""ModNet's part of `modevo inspect`."""

import csv
import json

import numpy as np
import pytest
from modnet_reference import founders, network_of

from modevo_ros import evolve
from modevo_ros.analysis.inspection.modnet.probes import likeness, step_response
from modevo_ros.cli.main import main

D = [("in", "h"), ("h", "out"), ("in", "out")]
I = [("in", "h"), ("h", "out"), ("h", "h")]  # noqa: E741


def module(name, ends, weights):
    connections = [{"from": a, "to": b, "weight": weight} for (a, b), weight in zip(ends, weights, strict=True)]
    return {"name": name, "inputs": "in", "outputs": "out", "hidden": "h", "connections": connections}


@pytest.mark.parametrize(
    ("ends", "weights", "kind", "response"),
    [
        (D[:2], (1, -5), "P", [0, -5, -5, -5]),
        (D, (1, -1, 1), "D", [1, 0, 0, 0]),
        (D, (1, -4.2157, 5), "PD", [5, 0.784, 0.784, 0.784]),
        (I, (1, 1, 1), "I", [0, 1, 2, 3]),
        (I, (1, 1, 5), "unstable", [0, 1, 6, 31]),
    ],
)
def test_a_known_module_gets_its_step_response_and_its_name(ends, weights, kind, response):
    network = network_of("x", "u", pool=[module("known", ends, weights)], slopes=False, time_constants=False)
    found = step_response(founders(network)[0].models[0], 1, 0)[:, 0]
    np.testing.assert_allclose(found[:4], response, atol=0.03)
    assert likeness(found).kind == kind


def test_inspect_finds_the_module_that_balances_the_pole_and_follows_its_spread(tmp_path):
    pool = [module("lead", D, (1, -4, 5)) | {"slopes": {"out": 2}}, module("faint", D[:2], (0.02, 0.02))]
    pattern = [
        {"from": "angle", "to": "force", "module": "lead"},
        {"from": "position", "to": "force", "module": "faint"},
    ]
    network = {"pool": pool, "pattern": pattern, "slopes": False, "time_constants": False}
    search = {"mutation": 0, "restructure": 0, "group": 0, "override": 0, "crossover": 0}
    evolve("cartpole", out=tmp_path / "run", workers=1, network=network, search=search, population=10, generations=4)
    assert not main(["inspect", str(tmp_path / "run"), "--out", str(tmp_path / "seen")])

    found = json.loads((tmp_path / "seen" / "inspection.json").read_text())
    costs = {cut["module"]: cut["fitness_change"] for cut in found["lesions"]}
    assert costs[1] < -10 and abs(costs[2]) < 1
    assert [(row["model"][:4], row["kind"]) for row in found["step_responses"]] == [("lead", "PD"), ("fain", "P")]
    with (tmp_path / "seen" / "spread.csv").open() as file:
        counts = [int(row["genomes"]) for row in csv.DictReader(file) if row["model"] == found["modules"][0]["model"]]
    assert counts[0] == 1 < counts[-1]
    for name in ("network", "model_modules_1", "lesions", "spread", "errors"):
        assert (tmp_path / "seen" / f"{name}.svg").read_text().startswith("<?xml")
