"""`check` on a running process, and `diff` of two files, at a usual size and at ten times that."""

import os
import signal
import sys
import tempfile
from pathlib import Path

from driver.session import Run, Session, print_row

MOST_GROWTH = 20  # in time, for ten times the work
NODE_BYTES = 64  # with its slack


def check(session: Session, mib: int) -> Run:
    command = [*session.under("preload"), session.compile("waiting.c"), str((mib << 20) // NODE_BYTES)]
    with session.start(command) as child:
        assert child.stdout
        pid = int(child.stdout.readline())
        run = session.run([session.build / "bin" / "leaksweep", "check", str(pid)])
        os.kill(pid, signal.SIGTERM)
        stall = float(child.stdout.readline())
    print_row(f"check, {mib:,} MiB", [f"{run.wall:.3f} s", f"held up {stall * 1000:.1f} ms"], 20)
    return run


def diff(session: Session, leaks: int) -> Run:
    """A tenth of the leaks is new."""
    leaksweep, program = session.build / "bin" / "leaksweep", session.compile("../programs/daemons/many_stacks.c")
    for name, count in (("old.leaks", leaks - leaks // 10), ("new.leaks", leaks)):
        session.run([leaksweep, "run", "--top=1", "-o", name, program, str(count)])
    run = session.run([leaksweep, "diff", "old.leaks", "new.leaks"])
    print_row(f"diff, {leaks:,} leaks", [f"{run.wall:.3f} s", f"{run.peak / 2**20:.0f} MiB"], 20)
    return run


def main() -> int:
    small = "--small" in sys.argv
    held = True
    with tempfile.TemporaryDirectory(prefix="leaksweep-bench-") as scratch:
        session = Session(Path(sys.argv[1]).resolve(), Path(scratch), 1, small, [], [])
        for job, usual in ((check, 200), (diff, 10_000)):
            size = usual // 20 if small else usual
            few, many = job(session, size), job(session, 10 * size)
            held &= many.wall <= MOST_GROWTH * few.wall
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
