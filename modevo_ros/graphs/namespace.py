"""Keep launches apart: from other machines by the discovery range, and from each other by a namespace each."""

import errno
import hashlib
import itertools
import os
import socket
from typing import NamedTuple

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.arguments import check_namespace


class Claim(NamedTuple):
    """A namespace, which no other launch can have until `lock` is closed or this process ends."""

    namespace: str
    lock: socket.socket


def discovery_environment(discovery: str) -> dict[str, str]:
    """Return the environment variables for `localhost` or `subnet` discovery, or refuse one that would not hold."""
    if discovery == "localhost" and "zenoh" in (middleware := os.environ.get("RMW_IMPLEMENTATION", "")):
        raise ModevoError(
            f"{middleware} reaches whatever its router does, so these nodes cannot be kept to this machine. To accept "
            "that, give discovery:=subnet (to a command, --discovery subnet). Or unset RMW_IMPLEMENTATION."
        )
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": discovery.upper()}


def join_namespaces(pushed: str, given: str) -> str:
    """Return `given` under `pushed` as an absolute name, or empty if both are. As in ROS, an absolute `given` stays."""
    check_namespace(given or "/")
    whole = given if given.startswith("/") else f"{pushed}/{given}"
    return "/" + "/".join(filter(None, whole.split("/"))) if pushed or given else ""


def claim_namespace(wanted: str) -> Claim:
    """Claim the absolute name `wanted`, or if it is empty the first free one of /, /modevo_2, /modevo_3..."""
    names = [wanted] if wanted else itertools.chain("/", (f"/modevo_{number}" for number in itertools.count(2)))
    for name in names:
        if lock := _lock(name):
            return Claim(name, lock)
    raise ModevoError(f"Another launch is using the namespace {wanted}. End it, or give another namespace:=.")


def _lock(namespace: str) -> socket.socket | None:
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
        return None
    return lock
