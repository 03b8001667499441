"""Running and measuring other processes. A child's peak memory starts from its parent's, so this imports little."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def peak_mib(*command: object) -> float:
    """For a caller that is large itself: GNU `time` stands between."""
    words = ["time", "--format=%M", *map(str, command)]
    return int(subprocess.run(words, check=True, capture_output=True).stderr.split()[-1]) / 1024


def python(script: str, *arguments: object) -> list[str]:
    return [sys.executable, "-W", "ignore", "-c", script, *map(str, arguments)]


def measure(command: list[str]) -> Run:
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        child = os.posix_spawnp(
            command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, printed.fileno(), 1)]
        )
        _, status, usage = os.wait4(child, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{command[0]} failed")
        printed.seek(0)
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed.read())
