"""The commands and programs of the manual's first pages run as they stand, in order, at small sizes."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from study_support import make_quick
from wheeled_support import flat, write_map

import modevo_ros

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?:Save (?:this|it) as `([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
SMALL_RUN = ["generations=2", "population=6", "islands=1", "stages=[]", "test_episodes=2", "selection.episodes=1"]
SMALL_RUN += ["test.steps=50"]
SMALL = {"evolve": SMALL_RUN, "study": [*SMALL_RUN, "seeds=2", "tests.pybullet=0"], "evaluate": ["steps=50"]}


def run_launch(domain, name, arguments):
    if name == "drive":
        launch = domain.launch(name, *arguments)
        launch.wait_for_text("Ready, and not armed")
        launch.end()
    else:
        domain.launch(name, *arguments, f"overrides:={' '.join(SMALL_RUN)}", "episodes:=1", "speed:=0").succeed()


def run_line(line, domain, modevo):
    match shlex.split(line, comments=True):
        case ["make", "demo"]:  # the README's next command starts the same launch
            assert "launch evolve_khepera" in (ROOT / "Makefile").read_text()
        case ["ros2", "launch", "modevo_ros", file, *arguments]:
            run_launch(domain, file.removesuffix(".launch.py"), arguments)
        case ["modevo", "watch", *words]:
            watching = domain.start(sys.executable, "-m", "modevo_ros", "watch", *words)
            watching.wait_for_text("Watch it live at")
            watching.end()
        case ["modevo", command, *words]:
            words = [word for word in words if word != "--watch"]  # test_watch.py opens that page
            status, _, errors = modevo(command, *words, *SMALL.get(command, []))
            assert status == 0, f"{line}\n{errors}"
        case _:
            pytest.fail(f"This test cannot run `{line}`")


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/python.md", "docs/gymnasium.md"])
def test_a_page_runs(page, domain, modevo, monkeypatch):
    for library in ("gymnasium", "viser"):
        pytest.importorskip(library)
    make_quick(monkeypatch)
    monkeypatch.chdir(domain.folder)
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(modevo_ros, "evolve", lambda *a, evolve=modevo_ros.evolve, **k: evolve(*a, generations=2, **k))
    shutil.copytree(ROOT / "examples", "examples")
    write_map(domain.folder, flat()).rename("room.yaml")
    blocks, names = BLOCK.findall((ROOT / page).read_text()), {}
    assert len(blocks) > 2
    for file, language, text in blocks:
        if file:
            Path(file).write_text(text)
        elif language == "python":
            exec(text, names)
        else:
            for line in text.splitlines():
                run_line(line, domain, modevo)
