"""Other programs: run to their end, or in the background until the tests end."""

import os
import random
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import need, wait

# Trades memory for CPU: with Go's default of 100, these small heaps are collected many times a second.
FEWER_COLLECTIONS = {"GOGC": "400"}


def run(program: str, *arguments: object) -> str:
    """Returns the standard output. A failure shows both outputs."""
    command = [need.program(program), *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"exit {done.returncode} from {command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def free_port() -> int:
    """A port below the ephemeral range, so that no outgoing connection takes it before its server does."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


class Daemon:
    def __init__(
        self, directory: Path, program: str, *arguments: str | Path, env: dict[str, str] | None = None
    ):
        self.program = program
        self.log = directory / f"{program}.log"
        environment = os.environ | FEWER_COLLECTIONS | (env or {})
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [need.program(program), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
            )

    def wait_until(self, ready: Callable[[], object]) -> None:
        def check() -> object:
            if self.process.poll() is not None:
                raise RuntimeError(
                    f"{self.program} exited with {self.process.returncode}:\n{self.last_words()}"
                )
            try:
                return ready()
            except OSError:
                return False

        wait.until(check, lambda: f"{self.program} to be ready:\n{self.last_words()}", timeout=180)

    def last_words(self) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
