"""The package's metadata, for both pip and colcon. colcon cannot read it from pyproject.toml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "modevo_ros"
MANIFEST = ElementTree.parse("package.xml")
PYBULLET = "pybullet>=3.2.5"
CLUSTER = ["dask[distributed]>=2024.1"]
GYM = ["gymnasium>=1.1"]  # the first with autoreset modes
VIEW = ["viser>=1.1,<1.2"]
CHECKS = ["import-linter", "mypy", "pytest-xdist", "ruff", "types-PyYAML"]
TEST = ["hypothesis", "pytest"]
PEERS = ["cmaes>=0.13", "ribs>=0.9"]  # an oracle for the tests, and the optimiser of an example
MUJOCO = ["gymnasium[mujoco]"]  # the tests load each shipped config, and one is for Hopper


def files_in(folder: Path) -> list[str]:
    return sorted(str(path) for path in folder.iterdir() if path.is_file())


def shared(*names: str) -> list[tuple[str, list[str]]]:
    """These folders and their subfolders, as they go into share/."""
    folders = sorted({path.parent for name in names for path in Path(name).rglob("*") if path.is_file()})
    return [(f"share/{NAME}/{folder}", files_in(folder)) for folder in folders if folder.name != "__pycache__"]


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.11",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    include_package_data=True,
    zip_safe=False,
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        # ROS looks for nodes in lib/, where pip puts no entry points. These scripts also follow the
        # active virtual environment, which an entry point made by the system's colcon would not.
        (f"lib/{NAME}", files_in(Path("scripts"))),
        *shared("config", "launch", "urdf"),
    ],
    install_requires=[
        "cloudpickle>=3",
        "coverage>=7.6.1",  # numba imports any that it finds, and fails on Ubuntu 24.04's, which colcon brings
        "filelock>=3.13",
        "joblib>=1.3",
        "matplotlib>=3.8",
        "moocore>=0.3",  # pymoo's own non-dominated sorting, without the rest of pymoo
        "networkx>=2.8",
        "numba>=0.60,<0.69",  # kernels/ uses numba.core, so raise the ceiling only after a test
        "numpy>=1.26",
        "pillow>=10.1",
        f"{PYBULLET}; sys_platform == 'linux'",  # elsewhere pip would have to compile it
        "pyserial>=3.5",
        "PyYAML>=6",
        "scipy>=1.11",
        "shapely>=2.0",
        "threadpoolctl>=3.1",
        "tqdm>=4.66",
        "transforms3d>=0.4.2",
        "xacro>=2.0.10",  # the ROS project's own; a sourced ROS's comes first on the path
    ],
    extras_require={
        # Third-party builds for Linux x86-64. They clash with a sourced ROS, so they are never a requirement.
        "ros": ["ros-jazzy-rclpy[fastrtps]==7.1.6", "ros-jazzy-common-interfaces==5.3.6"],
        "pybullet": [PYBULLET],
        "cluster": CLUSTER,
        "gym": GYM,
        "view": VIEW,
        "dev": [*CHECKS, *TEST, *PEERS, *MUJOCO, *CLUSTER, *GYM, *VIEW],
        "test": TEST,  # colcon picks its test runner from this
    },
    entry_points={"console_scripts": [f"modevo = {NAME}.cli.main:main"]},
)
