"""Real programs: CPU time and peak memory over native."""

import math
import shlex
from collections.abc import Iterable
from pathlib import Path

from session import BENCH, MB, Run, Runs, Session, print_row

WORKLOADS = BENCH / "workloads"
CLOSE_RATIO, CLOSE_EXTRA_ROUNDS = 1.15, 4
Table = dict[str, dict[str, Runs]]  # workload -> tool -> runs


def geometric_mean(values: Iterable[float]) -> float:
    logarithms = [math.log(value) for value in values]
    return math.exp(sum(logarithms) / len(logarithms))


def over_native(table: Table, tool: str, figure: str) -> list[float]:
    return [getattr(row[tool], figure) / getattr(row["native"], figure) for row in table.values()]


def mean_over_native(table: Table, tool: str, figure: str) -> float:
    return geometric_mean(over_native(table, tool, figure))


def is_close(row: dict[str, Runs]) -> bool:
    """Whichever is ahead, a few runs on a shared machine cannot be trusted to show it."""
    return "lsan" in row and 1 / CLOSE_RATIO < row["leaksweep"].cpu / row["lsan"].cpu < CLOSE_RATIO


def measure_workload(session: Session, folder: Path, line: str, tools: list[str]) -> dict[str, Runs]:
    # The settings go before the tool, since not every tool follows an exec.
    words = shlex.split(line.removeprefix("env "))
    program = next(index for index, word in enumerate(words) if "=" not in word)
    commands = {tool: [*words[:program], *session.under(tool), *words[program:]] for tool in tools}
    row = session.compare(commands, cwd=folder)
    if not session.small and is_close(row):
        rivals = {tool: commands[tool] for tool in ("native", "leaksweep", "lsan")}
        for _ in range(CLOSE_EXTRA_ROUNDS):
            for tool, runs in session.compare(rivals, cwd=folder).items():
                row[tool].each.extend(runs.each)
    expected = row["native"].each[0].output
    for tool, runs in row.items():
        # heaptrack's own messages surround the program's.
        if not all(
            expected in run.output if tool == "heaptrack" else expected == run.output for run in runs.each
        ):
            print(f"  {line}: under {tool} it prints something else than natively")
            row[tool] = Runs([Run()])
    return row


def measure_set(session: Session, folder: Path, tools: list[str]) -> Table:
    commands = dict(line.split("\t") for line in (folder / "commands.tsv").read_text().splitlines())
    names = [name for name in commands if session.wants(name)][: 1 if session.small else None]
    if not names:
        raise SystemExit(f"bench: --only names none of {', '.join(commands)}")
    print_row("time, memory", ["native", *tools])
    table: Table = {}
    for name in names:
        row = table[name] = measure_workload(session, folder, commands[name], ["native", *tools])
        native = row["native"]
        ratios = [f"{row[tool].cpu / native.cpu:.2f} {row[tool].peak / native.peak:5.2f}" for tool in tools]
        print_row(name, [f"{native.cpu:.2f} s {native.peak / MB:3.0f} MB", *ratios])
    print_row(
        "geometric mean",
        [
            "",
            *(
                f"{mean_over_native(table, tool, 'cpu'):.2f} {mean_over_native(table, tool, 'peak'):5.2f}"
                for tool in tools
            ),
        ],
    )
    print_row(
        "the same, wall time", ["", *(f"{mean_over_native(table, tool, 'wall'):.2f}      " for tool in tools)]
    )
    return table


def judge_time(session: Session, what: str, table: Table, tool: str, peer: str, limit: float) -> None:
    ours, theirs = mean_over_native(table, tool, "cpu"), mean_over_native(table, peer, "cpu")
    session.judge(what, f"{ours:.2f} x native; {peer} {theirs:.2f}", f"{limit:.2f}", ours <= limit)


def compare_leak_checkers(session: Session, what: str, folder: Path, limit: float) -> Table:
    tools = ["leaksweep", "lsan", *session.peers]
    table = measure_set(session, folder, tools)
    for name, row in table.items():
        session.slowdowns[name] = {tool: row[tool].cpu / row["native"].cpu for tool in tools}
    judge_time(session, f"{what}, CPU time", table, "leaksweep", "lsan", limit)
    memory = over_native(table, "leaksweep", "peak")
    mean, theirs = geometric_mean(memory), mean_over_native(table, "lsan", "peak")
    session.judge(
        f"{what}, peak memory",
        f"{mean:.2f} x native, at worst {max(memory):.2f}; lsan {theirs:.2f}",
        "1.20, at worst 2",
        mean <= 1.2 and max(memory) <= 2,
    )
    return table


def workloads(session: Session) -> None:
    """Eight allocation-heavy programs, with full stacks and the report at exit."""
    table = compare_leak_checkers(session, "Workloads", WORKLOADS, 1.12)
    slower = [name for name, row in table.items() if not row["leaksweep"].cpu <= row["lsan"].cpu]
    session.judge("Workloads slower than under lsan", ", ".join(slower) or "none", "none", not slower)


def held_out(session: Session) -> None:
    """Five other programs, which are not for tuning."""
    compare_leak_checkers(session, "Held-out programs", WORKLOADS / "held-out", 1.2)


def reclaim(session: Session) -> None:
    """The eight programs under a collector."""
    table = measure_set(session, WORKLOADS, ["reclaim=free", "reclaim=spill", "bdwgc"])
    judge_time(session, "Workloads under --reclaim=free", table, "reclaim=free", "bdwgc", 1.2)
