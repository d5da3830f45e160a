"""What the integration tests share: the build's paths, a compiler, and ways to run a program.

To run one file by hand: LEAKSWEEP_BUILD=build python3 -m unittest discover -s tests/integration -p FILE
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
INCLUDE = ROOT / "preload" / "include"
BUILD = Path(os.environ.get("LEAKSWEEP_BUILD", ROOT / "build")).resolve()
LEAKSWEEP = BUILD / "bin" / "leaksweep"
LIBRARY = BUILD / "lib" / "libleaksweep.so"

LEAKS_FOUND, NOT_CHECKED, OWN_ERROR = 23, 24, 125
SLOWDOWN = int(os.environ.get("LEAKSWEEP_SLOWDOWN", 1))  # of an emulated machine
TIMEOUT = 120 * SLOWDOWN  # seconds; it catches a hang, and says nothing about speed
ENVIRONMENT = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"}


def scratch_folder(parent=None):
    """A new folder that any user may read, and that goes when the tests end."""
    folder = Path(tempfile.mkdtemp(prefix="leaksweep-test-", dir=parent)).resolve()
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def public_prefix():
    """A copy of the build that every user can run."""
    prefix = scratch_folder()
    for file in (LEAKSWEEP, LIBRARY):
        (prefix / file.parent.name).mkdir()
        shutil.copy(file, prefix / file.parent.name)
    return prefix


def compiler_command(source, *flags, compiler, output):
    common = ["-O2", "-g", "-w", "-pthread", "-D_GNU_SOURCE", "-I", PROGRAMS, "-I", INCLUDE]
    # Before glibc 2.34, dlopen and timers have libraries of their own.
    return [compiler, *common, source, "-o", output, *flags, "-ldl", "-lrt"]


@functools.cache
def compile_program(source, *flags, compiler=None, output=None):
    """Builds a C or C++ file, named from tests/programs, once. The flags come last, so they override."""
    source = PROGRAMS / source
    output = output or scratch_folder() / source.stem
    compiler = compiler or ("c++" if source.suffix == ".cc" else "cc")
    subprocess.run(compiler_command(source, *flags, compiler=compiler, output=output), check=True)
    return Path(output)


@dataclass
class Result:
    status: int  # as a shell gives it: 128 + N for signal N
    stdout: str
    stderr: str
    peak_bytes: int  # resident, of the largest process that was waited for
    report: dict | None = None

    @property
    def leaked(self):
        """(blocks, bytes) of the new leaks."""
        return self.report["summary"]["leaked_blocks"], self.report["summary"]["leaked_bytes"]


def functions(leak):
    """The names in a leak's stack, innermost first, without parameter lists."""
    return [(frame.get("function") or "").split("(")[0] for frame in leak["stack"]]


def wait_until(condition, what, timeout=TIMEOUT):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.005 * SLOWDOWN)
    return value


class Process:
    """A command in a process group of its own, none of which outlives the `with` block.

    `env` adds to a minimal environment. Other keywords go to subprocess.Popen.
    """

    def __init__(self, command, env=None, **popen):
        self.command = [os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in command]
        self.files = {name: tempfile.TemporaryFile("a+b") for name in ("stdout", "stderr")}
        environment = ENVIRONMENT | {name: str(value) for name, value in (env or {}).items()}
        popen = {"stdin": subprocess.DEVNULL, "start_new_session": True} | self.files | popen
        self.child = subprocess.Popen(self.command, env=environment, **popen)
        self.pid = self.child.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.child.returncode is None:
            self._reap()
        for file in [*self.files.values(), self.child.stdin, self.child.stdout, self.child.stderr]:
            if file:
                with contextlib.suppress(BrokenPipeError):
                    file.close()

    def _reap(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)  # the unreaped leader keeps this group id ours
        _, raw, usage = os.wait4(self.pid, 0)
        self.child.returncode = os.waitstatus_to_exitcode(raw)
        return usage

    def output(self, name="stdout"):
        """What it has printed so far."""
        descriptor = self.files[name].fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def ended(self):
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def wait(self, timeout=TIMEOUT):
        wait_until(self.ended, f"the end of {self.command}", timeout)
        usage = self._reap()
        code = self.child.returncode
        status = code if code >= 0 else 128 - code
        return Result(status, self.output(), self.output("stderr"), usage.ru_maxrss * 1024)


def run(command, input=None, timeout=TIMEOUT, **how):
    """Runs a command to its end. `how` is as for Process."""
    with tempfile.TemporaryFile() as stdin:
        if input is not None:
            stdin.write(input.encode() if isinstance(input, str) else input)
            stdin.seek(0)
            how["stdin"] = stdin
        with Process(command, **how) as process:
            return process.wait(timeout)


def leaksweep(*arguments, **how):
    return run([LEAKSWEEP, *arguments], **how)


def launch(*command, options=(), launcher=(LEAKSWEEP,), **how):
    """Runs a command under `leaksweep run`, and reads the JSON report if one was written."""
    with tempfile.TemporaryDirectory(prefix="leaksweep-test-") as folder:
        if "user" in how:
            shutil.chown(folder, how["user"])
        report = Path(folder) / "report.json"
        result = run([*launcher, "run", "--report", report, *options, "--", *command], **how)
        if report.exists():
            result.report = json.loads(report.read_text())
        return result


def check_until_it_ends(process):
    """Runs `leaksweep check` on a Process over and over. Returns the reports that came."""
    reports = []
    deadline = time.monotonic() + TIMEOUT
    while not process.ended() and time.monotonic() < deadline:
        result = leaksweep("check", f"--timeout={2 * SLOWDOWN}s", "--format=json", process.pid)
        if result.status in (0, LEAKS_FOUND):
            reports.append(json.loads(result.stdout))
    return reports


def preload_environment(options=""):
    """The variables for the bare library. `options` is the value of LEAKSWEEP_OPTIONS."""
    return {"LD_PRELOAD": LIBRARY} | ({"LEAKSWEEP_OPTIONS": options} if options else {})


def preload(*command, options="", env=None, **how):
    """Runs a command with the bare library."""
    return run(command, env=preload_environment(options) | (env or {}), **how)


def needs(*tools):
    """Skips a test, or a class of them, unless these programs are installed."""
    missing = [tool for tool in tools if not shutil.which(tool, path=ENVIRONMENT["PATH"])]
    return unittest.skipIf(missing, f"needs {', '.join(missing)}")


ALL = "LEAKSWEEP_ALL" in os.environ  # set by `scripts/test --all`
slow = unittest.skipUnless(ALL, "is slow; run scripts/test --all")
needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


class TestCase(unittest.TestCase):
    """Gives each test an empty folder of its own."""

    maxDiff = None

    @functools.cached_property
    def folder(self):
        return scratch_folder()

    def write(self, name, content):
        """Makes a file in the test's folder."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def assert_status(self, result, status):
        self.assertEqual(result.status, status, f"\nstdout: {result.stdout}\nstderr: {result.stderr}")

    def assert_leaked(self, result, blocks, size):
        self.assertIsNotNone(result.report, result.stderr)
        self.assertEqual(result.leaked, (blocks, size), result.stderr)
