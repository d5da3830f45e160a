"""`why` on 10 million blocks, as one list and as a random graph: 10 s and 1 GiB at most."""

import json
import sys
import tempfile
from pathlib import Path

from driver.session import Session, print_row

MOST_SECONDS, MOST_BYTES = 10, 1 << 30


def measure(session: Session, shape: str, blocks: int) -> bool:
    leaksweep, saved = session.build / "bin" / "leaksweep", session.scratch / "heap.leaks"
    session.run([leaksweep, "run", "--graph", "-o", saved, session.compile("holders.c"), shape, str(blocks)])
    holders = session.run([leaksweep, "why", "--format=json", saved])
    step = json.loads(holders.output)["processes"][0]["holders"][0]["steps"][0]
    paths = session.run([leaksweep, "why", saved, step["id"]])
    print_row(shape, [f"{run.wall:.2f} s {run.peak / 2**20:4.0f} MiB" for run in (holders, paths)], 20)
    within = all(run.wall <= MOST_SECONDS and run.peak <= MOST_BYTES for run in (holders, paths))
    return within and step["blocks"] == blocks


def main() -> int:
    small = "--small" in sys.argv
    with tempfile.TemporaryDirectory(prefix="leaksweep-bench-") as scratch:
        session = Session(Path(sys.argv[1]).resolve(), Path(scratch), 1, small, [], [])
        print_row("time, memory", ["why FILE", "why FILE ID"], 20)
        held = [measure(session, shape, 100_000 if small else 10_000_000) for shape in ("list", "graph")]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
