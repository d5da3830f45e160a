"""Programs that leak without end."""

import contextlib
import socket
import time

from effects import graph_nodes
from session import MB, Command, Session, print_row, total_memory

STRATEGIES = ["reclaim=free", "reclaim=spill"]
REQUESTS_PER_CONNECTION, CONNECTIONS_PER_SECOND = 100, 20


def stall(session: Session) -> None:
    """The longest request while 1.5 GiB leaks beside 512 MiB live, and the memory of all processes."""
    size = [graph_nodes(session), "20000" if session.small else "200000"]
    boehm = [str(session.compile("stall.c", "-DBDWGC", "-lgc")), *size]
    commands: dict[str, Command] = {
        **{tool: [*session.under(tool), session.compile("stall.c"), *size] for tool in STRATEGIES},
        "bdwgc": boehm,
        "incremental": ["GC_ENABLE_INCREMENTAL=1", "GC_PAUSE_TIME_TARGET=5", *boehm],
    }
    longest = {name: runs.printed() for name, runs in session.compare(commands).items()}
    memory = {name: session.peak_total_memory(command) for name, command in commands.items()}
    print_row("", list(commands))
    print_row("longest request", [f"{milliseconds:.1f} ms" for milliseconds in longest.values()])
    print_row("peak PSS", [f"{total / MB:.0f} MB" for total in memory.values()])

    free, spilling, best = (
        longest["reclaim=free"],
        longest["reclaim=spill"],
        min(longest["bdwgc"], longest["incremental"]),
    )
    session.judge(
        "Longest request, free", f"{free:.1f} ms; bdwgc {best:.1f} ms", "a quarter of bdwgc", free <= best / 4
    )
    session.judge(
        "Memory meanwhile",
        f"{memory['reclaim=free'] / 2**20:.0f} MiB",
        "1 GiB",
        memory["reclaim=free"] <= 2**30,
    )
    session.judge(
        "Longest request, spill", f"{spilling:.1f} ms; bdwgc {best:.1f} ms", "below bdwgc", spilling < best
    )


def spill(session: Session) -> None:
    """20 MB live while 10 GiB leaks to disk."""
    mib = 400 if session.small else 10 << 10
    runs = session.compare_tools(["reclaim=spill"], [session.compile("spill.c"), str(mib)])["reclaim=spill"]
    first, last = runs.printed(0), runs.printed(1)
    print(f"  {mib:,} MiB in {runs.wall:.1f} s")
    session.judge("Resident while spilling", f"{runs.peak / MB:.0f} MB", "150 MB", runs.peak < 150 * MB)
    session.judge(
        "A collection, first and last", f"{first:.1f} and {last:.1f} ms", "at most twice", last <= 2 * first
    )


def send_requests(port: int, first: int) -> None:
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        for number in range(first, first + REQUESTS_PER_CONNECTION):
            request = number.to_bytes(8, "little")
            connection.sendall(request)
            if connection.recv(len(request), socket.MSG_WAITALL) != request:
                raise SystemExit("bench: the server gave a wrong answer")


def server(session: Session) -> None:
    """The memory of a server that leaks on every request, over ten minutes: the peak of each fifth."""
    connections = (10 if session.small else 600) * CONNECTIONS_PER_SECOND
    peaks = {tool: [0] * 5 for tool in STRATEGIES}
    with contextlib.ExitStack() as running:
        program = session.compile("leaky_server.c")
        servers = {
            tool: running.enter_context(session.start([*session.under(tool), program])) for tool in STRATEGIES
        }
        ports = {tool: int(child.stdout.readline()) for tool, child in servers.items() if child.stdout}
        start = time.monotonic()
        for count in range(connections):
            fifth = count * 5 // connections
            for tool, child in servers.items():
                send_requests(ports[tool], count * REQUESTS_PER_CONNECTION)
                if count % 10 == 0:
                    peaks[tool][fifth] = max(peaks[tool][fifth], total_memory(child.pid))
            time.sleep(max(0, start + count / CONNECTIONS_PER_SECOND - time.monotonic()))
    for tool, memory in peaks.items():
        print_row(tool, [f"{total / MB:.1f} MB" for total in memory])
        early, late = max(memory[:2]), memory[-1]
        session.judge(
            f"Leaking server, {tool}",
            f"{early / MB:.1f} MB early, {late / MB:.1f} MB at the end",
            "within a tenth",
            late <= early * 1.1,
        )
