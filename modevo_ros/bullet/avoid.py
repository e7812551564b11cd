"""The task `avoid` in PyBullet."""

from modevo_ros.bullet.roaming import RoamingWorld

WORLD = RoamingWorld
