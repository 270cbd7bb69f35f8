"""Times whole processes, in turns, so that a busy spell slows all of them alike."""

import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build" / "release" / "bin" / "tensorloupe"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def run_once(command: Command) -> Cost:
    # GNU time, because a child that Python forks starts with Python's peak memory.
    started = time.perf_counter()
    timed = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(done.stderr)
    return Cost(time.perf_counter() - started, int(done.stderr.split()[-1]) * 1024 / 1e6)


def compare(title: str, commands: Mapping[str, Command], runs: int = 5) -> None:
    """Prints medians after one warm-up. The first command is ours."""
    rounds = [{name: run_once(command) for name, command in commands.items()} for _ in range(runs + 1)][1:]
    seconds = {name: statistics.median(each[name].seconds for each in rounds) for name in commands}
    ours = next(iter(seconds.values()))
    print(title)
    for name in commands:
        peak = max(each[name].megabytes for each in rounds)
        print(f"  {name:28} {seconds[name]:7.3f} s {peak:7.0f} MB {seconds[name] / ours:6.1f} x", flush=True)
