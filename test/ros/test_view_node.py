"""The live view in a launch, and the markers that it reads."""

import json

import pytest

pytest.importorskip("viser")

from browser import chromium, needs_chromium
from builtin_interfaces.msg import Time
from ros.harness import listen, trigger, wait_for
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from view_support import address_in, unopened_view  # noqa: F401 - a fixture

import modevo_ros
from modevo_ros.nodes import contract, markers
from modevo_ros.runs.results import describe
from modevo_ros.tasks.scene import Shape


@needs_chromium
@pytest.mark.usefixtures("unopened_view")
def test_a_browser_sees_a_launch_evolve_and_keeps_its_result(domain):
    settings = ["population=200", "episodes=8", "selection.candidates=1", "selection.episodes=1", "test_episodes=4"]
    settings += ["ancestor=khepera", "islands=1", "stages=[]", "test.steps=200"]
    folder, twin = domain.folder / "run", domain.folder / "twin"
    modevo_ros.evolve("khepera", settings, generations=2, out=folder)  # the launch resumes it
    arguments = ("generations:=1000000", "out:=run", "episodes:=1", "workers:=1", "speed:=10", "browser:=true")
    launch, probe = domain.launch("evolve_khepera", f"overrides:={' '.join(settings)}", *arguments), domain.probe()
    assert trigger(probe, "/evolution_manager/pause").success
    with chromium(domain.folder) as tab:
        launch.wait_for_text("Watch it live")
        tab.open(address_in(launch.output))
        wait_for(lambda: tab.text("#state") == "paused" and tab.curve())
        before, heading = tab.curve(), tab.text("#curve h2")
        tab.see_the_robot_move()
        assert "pick_up" in tab.text("#modules")
        assert "generation" in tab.text("#caption")
        assert trigger(probe, "/evolution_manager/resume").success
        wait_for(lambda: tab.text("#curve h2") != heading and tab.curve() != before)
        assert trigger(probe, "/evolution_manager/stop").success
        assert "pybullet build time" not in launch.succeed()
        assert not launch.members()

        summary = json.loads((folder / "summary.json").read_text())
        wait_for(lambda: "disconnected" in tab.text("#top"))
        assert tab.text("#state") == "finished"
        assert f"generation {summary['generations']:,} of" in tab.text("#curve h2")
        assert tab.curve()[0][0] == before[0][0] == 42  # at generation 0, though this launch began later
        for world in ("native", "pybullet"):
            assert describe(summary["test"][world]).splitlines()[0] in tab.text("#results")
        assert tab.robot()
        assert not tab.complaints
    modevo_ros.evolve("khepera", settings, generations=summary["generations"], out=twin)
    for name in ("history.csv", "champion.json"):
        assert (folder / name).read_bytes() == (twin / name).read_bytes()


def test_markers_carry_only_changes_and_two_publishers_make_one_scene(domain, monkeypatch):
    monkeypatch.setattr(markers, "FIRST_REPEAT", 1000)
    probe, heard = domain.probe(), markers.ReceivedMarkers()
    arena, robot = markers.Markers(probe, captions=False), markers.Markers(probe)
    messages = listen(probe, markers.MARKERS.type, "markers")
    walls = Shape("lines", "arena", size=(0.5, 0, 0), points=((0, 0, 0), (64, 64, 0)))
    can, moved = (Shape("cylinder", "cylinders", (x, 0, 0), size=(1, 1, 1)) for x in (1, 2))
    body = Shape("box", "robot", size=(1, 1, 1))

    def show(publisher, *shapes):
        wait_for(lambda: publisher.wanted)
        publisher.show(list(shapes), Time())
        wait_for(lambda: messages, 20)
        heard.take(message := messages.pop())
        return sorted((marker.ns, marker.action == marker.DELETE) for marker in message.markers)

    wait_for(lambda: arena.wanted and robot.wanted)
    assert len(show(arena, walls, can, can)) == 3
    assert show(robot, body) == [("robot", False)]
    assert show(arena, walls, moved) == [("cylinders", False), ("cylinders", True)]
    assert heard.shapes() == [walls, moved, body]

    contract.CAPTION.publisher(probe).publish(String(data="generation=7\nfitness=2.5"))
    contract.MODULES.publisher(probe).publish(JointState(name=["left", "a=b"], position=[1.0, 0.0]))
    wait_for(lambda: all(robot._texts.values()))
    assert show(robot, body) == [("modules", False), ("progress", False)]
    assert (heard.caption(), heard.modules()) == ({"generation": "7", "fitness": "2.5"}, {"left": 1, "a=b": 0})

    listen(probe, markers.MARKERS.type, "markers")  # a late viewer gets it all
    wait_for(lambda: probe.count_subscribers("markers") == arena._publisher.get_subscription_count() == 2)
    assert show(arena, walls, moved) == [("arena", False), ("cylinders", False), ("cylinders", True)]
