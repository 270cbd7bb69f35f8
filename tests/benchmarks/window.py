"""How soon the window is on screen, and the memory that it idles in. Run it under xvfb-run; needs xdotool."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import PROGRAM, Cost


def is_on_screen(process: int) -> bool:
    search = ["xdotool", "search", "--onlyvisible", "--pid", str(process)]
    return subprocess.run(search, capture_output=True, check=False).returncode == 0


def start_window() -> Cost:
    with tempfile.TemporaryDirectory() as settings:
        started = time.perf_counter()
        with subprocess.Popen([PROGRAM], env=os.environ | {"XDG_CONFIG_HOME": settings}) as window:
            while not is_on_screen(window.pid):
                if window.poll() is not None:
                    raise RuntimeError("the window did not open")
                time.sleep(0.005)
            seconds = time.perf_counter() - started
            time.sleep(1)
            pages = int(Path(f"/proc/{window.pid}/statm").read_text().split()[1])
            window.terminate()
    return Cost(seconds, pages * os.sysconf("SC_PAGE_SIZE") / 1e6)


def main() -> None:
    costs = [start_window() for _ in range(6)][1:]
    print(f"On screen after {statistics.median(cost.seconds for cost in costs):.2f} s")
    print(f"Idle in {max(cost.megabytes for cost in costs):.0f} MB")


if __name__ == "__main__":
    main()
