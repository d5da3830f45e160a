"""Builds the benchmark programs, runs them under each tool in turn, and keeps the verdicts."""

import contextlib
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
LEAKS_FOUND = 23
MB = 1e6
FAILED = float("nan")  # so that whatever is computed from a failed run misses its target

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    wall: float = FAILED
    cpu: float = FAILED
    peak: float = FAILED  # resident bytes of the largest process
    output: bytes = b""


@dataclass(frozen=True)
class Runs:
    """The repeats of one command. Each figure is their median."""

    each: list[Run]

    @staticmethod
    def _median(values: list[float]) -> float:
        return statistics.median(values) if all(value >= 0 for value in values) else FAILED

    @property
    def wall(self) -> float:
        return self._median([run.wall for run in self.each])

    @property
    def cpu(self) -> float:
        return self._median([run.cpu for run in self.each])

    @property
    def peak(self) -> float:
        return self._median([run.peak for run in self.each])

    def printed(self, index: int = 0) -> float:
        """A number that the program itself measured."""
        return self._median([float(run.output.split()[index]) if run.output else FAILED for run in self.each])


@dataclass(frozen=True)
class Verdict:
    what: str
    measured: str
    target: str
    holds: bool


@dataclass
class Session:
    build: Path
    scratch: Path
    repeat: int
    small: bool
    peers: list[str]  # those that run only on request
    only: list[str]  # workloads or shapes; all if empty
    verdicts: list[Verdict] = field(default_factory=list)
    # workload -> tool -> CPU time over native
    slowdowns: dict[str, dict[str, float]] = field(default_factory=dict)

    def judge(self, what: str, measured: str, target: str, holds: bool) -> None:
        self.verdicts.append(Verdict(what, measured, target, holds))

    def wants(self, name: str) -> bool:
        return not self.only or name in self.only

    def compile(self, source: str, *flags: str) -> Path:
        program = self.scratch / "".join([Path(source).stem, *flags])
        if not program.exists():
            common = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{BENCH.parents[1]}/preload/include"]
            subprocess.run(["cc", *common, str(BENCH / source), "-o", str(program), *flags], check=True)
        return program

    def under(self, tool: str) -> Command:
        """The words that put a command under a tool."""
        if tool == "bdwgc":
            return [
                f"LD_PRELOAD={self.compile('bdwgc_malloc.c', '-shared', '-fPIC', '-fno-builtin', '-lgc')}"
            ]
        launcher = [str(self.build / "bin" / "leaksweep"), "run"]
        # Without libstdc++, gcc 12's LeakSanitizer crashes if `signal` is called before `malloc`.
        sanitizer = "LD_PRELOAD=liblsan.so.0 libstdc++.so.6"
        words: dict[str, Command] = {
            "native": [],
            "leaksweep": [*launcher, "--"],
            "reclaim=free": [*launcher, "--reclaim=free", "--"],
            "reclaim=spill": [*launcher, "--reclaim=spill", "--"],
            "preload": [f"LD_PRELOAD={self.build}/lib/libleaksweep.so"],
            "lsan": [sanitizer, "LSAN_OPTIONS=exitcode=0"],
            "lsan-full": [
                sanitizer,
                "LSAN_OPTIONS=exitcode=0:fast_unwind_on_malloc=0:malloc_context_size=64",
            ],
            "valgrind": [
                "valgrind",
                "-q",
                "--trace-children=yes",
                "--undef-value-errors=no",
                "--leak-check=full",
                "--num-callers=64",
            ],
            "heaptrack": ["heaptrack", "-o", str(self.scratch / "heaptrack")],
        }
        return words[tool]

    def run(self, command: Command, cwd: Path | None = None, times: int = 1) -> Run:
        figures = self.scratch / "figures"
        done = subprocess.run(
            [self.compile("measure.c"), figures, str(times), *command],
            env=ENVIRONMENT,
            cwd=cwd or self.scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode not in (0, LEAKS_FOUND):
            last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            print(f"  status {done.returncode} from {' '.join(map(str, command))}: {last_words}")
            return Run()
        wall, cpu, peak = map(float, figures.read_text().split())
        return Run(wall, cpu, peak, done.stdout)

    def compare(
        self, commands: Mapping[str, Command], cwd: Path | None = None, times: int = 1
    ) -> dict[str, Runs]:
        """The commands take turns, so that a slow spell of the machine falls on all of them."""
        results = {name: Runs([]) for name in commands}
        for _ in range(self.repeat):
            for name, command in commands.items():
                results[name].each.append(self.run(command, cwd, times))
        return results

    def compare_tools(self, tools: list[str], command: Command) -> dict[str, Runs]:
        return self.compare({tool: [*self.under(tool), *command] for tool in tools})

    @contextlib.contextmanager
    def start(self, command: Command) -> Iterator["subprocess.Popen[bytes]"]:
        """Runs a command in the background, in a session of its own."""
        with subprocess.Popen(
            ["env", *command],
            env=ENVIRONMENT,
            cwd=self.scratch,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as child:
            try:
                yield child
            finally:
                if child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)

    def peak_total_memory(self, command: Command) -> float:
        """Sampling holds up the program, so this is a run of its own, and gives no time."""
        peak = 0
        with self.start(command) as child:
            while child.poll() is None:
                peak = max(peak, total_memory(child.pid))
                time.sleep(0.02)
        return peak if child.returncode == 0 else FAILED


def total_memory(leader: int) -> int:
    """The proportional set size of all processes in a session, snapshots included, in bytes."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):  # it has just ended
            if os.getsid(int(process.name)) == leader:
                total += int((process / "smaps_rollup").read_text().split("\nPss:")[1].split()[0]) * 1024
    return total


def print_row(name: str, cells: Sequence[str], width: int = 16) -> None:
    print(f"  {name:<20}" + "".join(f"{cell:>{width}}" for cell in cells), flush=True)
