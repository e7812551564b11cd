"""`modevo watch` and `modevo evolve --watch` as processes, seen from a tab."""

import socket

import pytest

pytest.importorskip("viser")

from browser import chromium, needs_chromium, requests_of_pages
from view_support import PlainTab, address_in, unopened_view, wait_for  # noqa: F401 - a fixture

import modevo_ros
from modevo_ros.runs.config import load_config
from modevo_ros.runs.results import describe
from modevo_ros.runs.run import Run

pytestmark = pytest.mark.usefixtures("unopened_view")

SMALL = ["population=6", "episodes=1", "selection={candidates: 1, episodes: 1}", "test_episodes=4"]


def address_of(process):
    return next(address for line in process.stderr if (address := address_in(line)))


@needs_chromium
def test_a_browser_sees_a_run_evolve_from_its_start_and_keeps_the_last_picture(start_modevo, tmp_path):
    folder = tmp_path / "a &amp; {1+1}"
    config = load_config("khepera", [*SMALL, "ancestor=khepera", "islands=1", "stages=[]", "generations=6"])
    with Run(config, folder, workers=1) as run:
        watcher = start_modevo("watch", folder, "arena.cylinders=1", "--speed", 10)
        with chromium(tmp_path) as tab:
            tab.open(address := address_of(watcher))
            wait_for(lambda: "first checkpoint" in tab.text("#note"))
            assert folder.name in tab.text("#title")
            for generations in (2, 6):
                while run.generation < generations:
                    run.step()
                run.checkpoint()
                wait_for(lambda: len(tab.curve()) == run.generation)
            tab.see_the_robot_move()
            assert "pick_up" in tab.text("#modules")
            assert tab.text("#root").strip() == ""  # none of viser's own controls
            with PlainTab(address) as late:
                wait_for(lambda: "generation 6 of 6" in late.section("curve"))
                assert " ".join("{:.1f},{:.1f}".format(*point) for point in tab.curve()) in late.section("curve")

            run.finish()
            wait_for(lambda: describe(run.summary["test"]["native"]).splitlines()[0] in tab.text("#results"))
            watcher.terminate()
            wait_for(lambda: "disconnected" in tab.text("#top"))
            assert tab.robot()
            assert (len(tab.curve()), tab.text("#state")) == (6, "finished")
            assert not tab.complaints
    ours = address.removeprefix("http://")
    assert requests_of_pages(tmp_path) == {f"ws://{ours}/", f"ws://{ours}/panel"}


def test_a_controller_plays_the_episodes_of_evaluate_in_pybullet(start_modevo):
    pytest.importorskip("pybullet")
    watcher = start_modevo("watch", "cartpole", "steps=50", "--backend", "pybullet", "--seed", 3, "--speed", 0)
    result = modevo_ros.evaluate("cartpole", ["steps=50"], backend="pybullet", seed=3, episodes=2, workers=1)
    with PlainTab(address_of(watcher)) as tab:
        wait_for(lambda: describe(result).splitlines()[0] in tab.section("results"))
    assert "Unseen pybullet episodes" in tab.section("results")


def test_watching_changes_no_result_and_the_view_ends_with_the_command(start_modevo, tmp_path):
    settings = ["population=40", "generations=30", *SMALL[1:]]
    evolving = start_modevo("evolve", "khepera_nolfi", *settings, "--watch", "--out", tmp_path / "watched")
    with PlainTab(address := address_of(evolving)) as tab:
        modevo_ros.evolve("khepera_nolfi", settings, out=tmp_path / "alone")
        wait_for(lambda: tab.section("results") and "champion" in tab.section("caption"))
    for name in ("history.csv", "champion.json"):
        assert (tmp_path / "watched" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()
    assert evolving.poll() is None
    evolving.kill()

    def is_gone():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(address.rpartition(":")[2]))) != 0

    wait_for(is_gone, 20)
