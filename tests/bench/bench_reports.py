"""The analyzer's share of a run: small reports, 5,000 processes, 100,000 leaks, and a large C++ binary."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from driver.session import Command, Run, Session, print_row

FORMATS = ["txt", "json", "sarif", "xml", "html", "pb", "folded"]
MOST_VERDICT_SECONDS = 2
MOST_GROWTH = 20  # in time, for ten times the leaks
CXX_UNIT = """
#include <map>
#include <regex>
#include <string>
void UNIT() {
    static std::map<std::string, std::regex> patterns{{"word", std::regex("[a-z]+")}};
    new std::map<std::string, std::regex>(patterns);
}
"""


def figures(run: Run) -> str:
    return f"{run.wall * 1000:.1f} ms {run.peak / 2**20:4.0f} MiB"


def saved_run(session: Session, command: Command) -> Command:
    """Returns the command that reports on it."""
    leaksweep, saved = session.build / "bin" / "leaksweep", session.scratch / "run.leaks"
    session.run([leaksweep, "run", "-o", saved, "--", *command])
    return [leaksweep, "report", saved]


def small_reports(session: Session) -> bool:
    commands: dict[str, Command] = {"clean": ["true"], "two leaks": [session.compile("../programs/example.c")]}
    for name, command in commands.items():
        report = saved_run(session, command)
        times = session.compare({name: report, "run": [*session.under("leaksweep"), *command]})
        print_row(name, [f"report {times[name].wall * 1000:.1f} ms", f"run {times['run'].wall * 1000:.1f} ms"], 24)
    return True


def many_processes(session: Session) -> bool:
    count = 200 if session.small else 5000
    program = session.compile("../programs/example.c")
    script = f"seq {count} | xargs -P2 -n1 {program} >/dev/null; date +%s.%N"
    run = session.run([*session.under("leaksweep"), "sh", "-c", script])
    delay = time.time() - float(run.output or "nan")
    print_row(f"{count:,} processes", [figures(run), f"verdict {delay * 1000:.0f} ms"], 24)
    return delay <= MOST_VERDICT_SECONDS


def many_leaks(session: Session) -> bool:
    counts = (200, 2000) if session.small else (10_000, 100_000)
    program = session.compile("../programs/daemons/many_stacks.c")
    runs: dict[str, list[Run]] = {kind: [] for kind in FORMATS}
    for count in counts:
        report = saved_run(session, [program, str(count)])
        for kind in FORMATS:
            runs[kind].append(session.run([*report, "--top=1", f"--report=report.{kind}"]))
    print_row("leaks", [f"{count:,}" for count in counts], 24)
    for kind, pair in runs.items():
        print_row(f"  .{kind}", [figures(run) for run in pair], 24)
    return all(large.wall <= MOST_GROWTH * small.wall for small, large in runs.values())


def build_large_binary(folder: Path, units: int) -> Path:
    """Copies of one heavily templated unit, each with its own code and debug information. Eight of them leak."""
    (folder / "unit.cc").write_text(CXX_UNIT)
    subprocess.run(["c++", "-O2", "-g", "-fno-gnu-unique", "-c", "unit.cc"], cwd=folder, check=True)
    subprocess.run(["ld", "-r", "--force-group-allocation", "unit.o", "-o", "flat.o"], cwd=folder, check=True)
    for unit in range(units):
        renaming = [f"--redefine-sym=_Z4UNITv=unit{unit}", f"--keep-global-symbol=unit{unit}"]
        subprocess.run(["objcopy", *renaming, "flat.o", f"unit{unit}.o"], cwd=folder, check=True)
    called = [f"unit{unit}()" for unit in range(0, units, units // 8)]
    main = f'extern "C" void {", ".join(called)};\nint main() {{ {"; ".join(called)}; }}\n'
    (folder / "main.cc").write_text(main)
    objects = [f"unit{unit}.o" for unit in range(units)]
    subprocess.run(["c++", "-g", "main.cc", *objects, "-o", "large"], cwd=folder, check=True)
    return folder / "large"


def large_binary(session: Session) -> bool:
    program = build_large_binary(session.scratch, 8 if session.small else 200)
    run = session.run(saved_run(session, [program]))
    print_row(f"C++, {program.stat().st_size / 2**20:.0f} MiB", [figures(run)], 24)
    return b"unit.cc:" in run.output


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="leaksweep-bench-") as scratch:
        session = Session(Path(sys.argv[1]).resolve(), Path(scratch), 21, "--small" in sys.argv, [], [])
        held = [part(session) for part in (small_reports, many_processes, many_leaks, large_binary)]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
