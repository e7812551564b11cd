"""The task `discriminate` in PyBullet."""

from modevo_ros.bullet.roaming import RoamingWorld

WORLD = RoamingWorld
