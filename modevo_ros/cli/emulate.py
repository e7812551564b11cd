"""Serve a Khepera's serial protocol on a pseudo-terminal, over the PyBullet arena.

It prints the port, and then what truly happens in the arena. While it runs, type settings to change them:
`seed=2` lays out a new arena, and `faults.garbage=0.1` spoils a tenth of the replies.
"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from modevo_ros.cli._arguments import add_overrides
from modevo_ros.cli._keyboard import typed_lines
from modevo_ros.cli._serial import require_terminal_control
from modevo_ros.errors import ModevoError


def add_arguments(parser: ArgumentParser) -> None:
    add_overrides(parser, "scene=wall or sensors.reach=-0.008")


def run(arguments: Namespace) -> None:
    require_terminal_control("emulate")
    from modevo_ros.robots.emulator.firmware import Firmware
    from modevo_ros.robots.emulator.ports import Terminal
    from modevo_ros.robots.emulator.settings import Emulation

    def report(event: str) -> None:
        print(f"{firmware.machine.time:7.1f} s  {event} ({firmware.machine.events[event]})", flush=True)

    firmware = Firmware(Emulation().with_overrides(arguments.overrides), report)
    typed = typed_lines()
    with Terminal(firmware) as terminal, suppress(KeyboardInterrupt):
        print(f"Serving a Khepera at {firmware.settings.baud} baud on {terminal.name}", flush=True)
        while not firmware.settings.faults.unplugged:
            terminal.serve()
            if not typed.empty() and (words := (typed.get() or "").split()):
                try:
                    firmware.change(words)
                    print(f"Set {' '.join(words)}", flush=True)
                except ModevoError as error:
                    print(f"modevo: {error}", file=sys.stderr)
