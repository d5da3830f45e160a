"""This machine's part: its packages, its commands, and the cache that keeps the systems."""

import fcntl
import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Union

Word = Union[str, Path]

SOURCE = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("LEAKSWEEP_SYSTEMS", SOURCE / "build" / "systems")).resolve()


class Failure(Exception):
    """Something that the user can act on, and so needs no traceback."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def output_of(*command: Word) -> str:
    """Runs a command that must succeed. Its errors are shown only if it does not."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Failure(f"{done.stdout}{done.stderr}{command[0]} exited {done.returncode}")
    return done.stdout


def _prepare(*call: str) -> str:
    return output_of("bash", "-c", 'source "$0" && "$@"', SOURCE / "scripts" / "prepare.sh", *call)


def install(*sets: str) -> None:
    """Installs what is missing of these sets of scripts/prepare.sh."""
    _prepare("install_packages", *sets)


def packages_for(*sets: str) -> list[str]:
    return _prepare("packages_for", *sets).split()


def cached(name: str, recipe: object, make: Callable[[Path], None]) -> Path:
    """A folder of the cache. `make` fills it, unless it was filled to the end from an equal recipe."""
    CACHE.mkdir(parents=True, exist_ok=True)
    # Checkouts with different recipes may share a cache, and must not remake what the other is using.
    name += "-" + hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]
    folder, stamp = CACHE / name, CACHE / f"{name}.made"
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder.is_dir() and stamp.exists()):
            say(f"Making {folder}")
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            stamp.touch()
    return folder


def require_root() -> None:
    if platform.machine() != "x86_64":
        raise Failure("it runs compilers for x86-64, so run it on such a machine")
    if os.geteuid() != 0:
        raise Failure("it makes root file systems, so run it as root")


def main(work: Callable[[], int]) -> None:
    """Runs a script's work, and exits with its status."""
    # So that a machine is stopped and its files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(work())
    except Failure as failure:
        say(f"{Path(sys.argv[0]).name}: {failure}")
        sys.exit(125)
    except KeyboardInterrupt:
        sys.exit(130)
