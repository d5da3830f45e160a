"""Measures leaksweep beside its peers, and ends with a table of targets. Exits 1 if one is missed."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import chart
import collector
import effects
import programs
from session import BENCH, Session

Row = Callable[[Session], None]
USUAL: list[Row] = [
    programs.workloads,
    programs.held_out,
    effects.scan,
    effects.handoff,
    effects.startup,
    programs.reclaim,
]
LONG: list[Row] = [collector.stall, collector.spill, collector.server, effects.wide]


def row_of_script(script: Path) -> Row:
    """bench_NAME.py takes the build folder and --small, prints its figures, and exits 1 on a missed target."""

    def row(session: Session) -> None:
        small = ["--small"] if session.small else []
        status = subprocess.run([sys.executable, "-B", str(script), str(session.build), *small]).returncode
        session.judge(row.__name__, "see above", "its own", status == 0)

    row.__name__ = script.stem.removeprefix("bench_")
    row.__doc__ = script.read_text().partition('"""')[2].strip().partition("\n")[0].removesuffix('"""')
    return row


def name_of(row: Row) -> str:
    return row.__name__.replace("_", "-")


def parse_arguments(rows: dict[str, Row]) -> argparse.Namespace:
    listing = "\n".join(
        f"  {name:<12}{'*' if row in USUAL else ' '} {row.__doc__}" for name, row in rows.items()
    )
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog=f"rows:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help="rows to run, or `all`; by default those marked *"
    )
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="take the median of N runs (3)")
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        choices=["lsan-full", "heaptrack", "valgrind"],
        help="run the programs under this slow tool too",
    )
    parser.add_argument(
        "--only", action="append", default=[], metavar="NAME", help="one workload, or shape of `wide`"
    )
    parser.add_argument("--small", action="store_true", help="a quick try, whose figures mean little")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the programs' times as SVG")
    arguments = parser.parse_intermixed_args()
    if arguments.rows == ["all"]:
        arguments.rows = list(rows)
    arguments.rows = arguments.rows or [name_of(row) for row in USUAL]
    if unknown := set(arguments.rows) - set(rows):
        parser.error(f"no row {', '.join(sorted(unknown))}; there are {', '.join(rows)}")
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    if arguments.chart and not {"workloads", "held-out"} & set(arguments.rows):
        parser.error("--chart needs the row workloads or held-out")
    return arguments


def main() -> int:
    rows = {
        name_of(row): row for row in [*USUAL, *LONG, *map(row_of_script, sorted(BENCH.glob("bench_*.py")))]
    }
    arguments = parse_arguments(rows)
    with tempfile.TemporaryDirectory(prefix="leaksweep-bench-") as scratch:
        session = Session(
            arguments.build.resolve(),
            Path(scratch),
            1 if arguments.small else arguments.repeat,
            arguments.small,
            arguments.peer,
            arguments.only,
        )
        for name in arguments.rows:
            print(f"\n{name}: {rows[name].__doc__}", flush=True)
            rows[name](session)

    print(f"\n{'What':<36}{'Measured':<46}Target")
    for verdict in session.verdicts:
        print(
            f"{verdict.what:<36}{verdict.measured:<46}{verdict.target:<20}{'holds' if verdict.holds else 'MISSED'}"
        )
    if arguments.chart:
        arguments.chart.write_text(chart.draw(session.slowdowns))
    return 0 if all(verdict.holds for verdict in session.verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
