"""Runs clang-tidy on each target's sources, unless the very same code has passed before.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = [
    "clang-tidy-19",
    "--quiet",
    f"--config-file={ROOT}/.clang-tidy",
    f"--header-filter=^{ROOT}/(app|core|ui|tests)/",
]


@dataclass(frozen=True)
class Unit:
    """One file that includes all of a target's sources."""

    file: Path
    command: list[str]

    def includes(self) -> list[str]:
        output = self.command.index("-o")
        listing = [*self.command[:output], *self.command[output + 2 :], "-M", "-MT", "unit"]
        rule = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
        return shlex.split(rule.replace("\\\n", " "))[1:]


def units_in(build: Path) -> list[Unit]:
    """The largest first, so that the cores finish together."""
    entries = json.loads((build / "compile_commands.json").read_text())
    units = [Unit(Path(entry["file"]), shlex.split(entry["command"])) for entry in entries]
    linted = [unit for unit in units if unit.file.parent == build / "lint"]
    return sorted(linted, key=lambda unit: -unit.file.stat().st_size)


@cache
def digest_of(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def key_of(unit: Unit, version: str) -> str:
    """Of all that the result depends on. Another clone of the same code has the same key."""
    files = [file for file in unit.includes() if file != str(unit.file)]  # which has this clone's path
    contents = [(file, digest_of(file)) for file in [f"{ROOT}/.clang-tidy", *files]]
    described = json.dumps([version, TIDY, unit.command, contents]).replace(str(ROOT), "")
    return hashlib.sha256(described.encode()).hexdigest()


def passes(unit: Unit, build: Path, passed: Path, version: str) -> bool:
    stamp = passed / key_of(unit, version)
    if stamp.exists():
        return True
    done = subprocess.run([*TIDY, "-p", build, unit.file], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build, passed = (Path(argument).resolve() for argument in sys.argv[1:])
    passed.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY[0], "--version"], text=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(unit, build, passed, version), units_in(build)))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
