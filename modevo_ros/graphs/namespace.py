"""Give each launch on a machine a namespace of its own, so that two never answer each other's messages."""

import errno
import hashlib
import itertools
import os
import socket

from modevo_ros.errors import ModevoError

_held: list[socket.socket] = []


def claim_namespace(wanted: str) -> str:
    """Hold `wanted` until this process ends, or if it is empty the first free one of /, /modevo_2, /modevo_3..."""
    if not wanted:
        return next(filter(_claim, itertools.chain("/", (f"/modevo_{number}" for number in itertools.count(2)))))
    namespace = "/" + wanted.strip("/")
    if not _claim(namespace):
        raise ModevoError(f"Another launch is using the namespace {namespace}. End it, or give another namespace:=.")
    return namespace


def _claim(namespace: str) -> bool:
    # An abstract socket's name is a lock with the reach of localhost discovery: all users see it, and a kill frees it.
    # Nothing listens on it.
    place = f"{os.environ.get('ROS_DOMAIN_ID', '').lstrip('0')}{namespace}"
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0modevo_ros/{hashlib.sha256(place.encode()).hexdigest()}")
    except OSError as error:
        lock.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    _held.append(lock)
    return True
