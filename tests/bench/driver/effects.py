"""Small programs that each show one cost."""

import os

from session import MB, Session, print_row

# shape -> the usual size, and what it counts
SHAPES = {
    "realloc": (50, "MiB"),
    "large": (1000, "blocks"),
    "calloc": (1000, "blocks"),
    "threads": (200, "threads"),
    "stacks-freed": (400_000, "stacks"),
    "stacks-kept": (400_000, "stacks"),
    "fork": (200, "forks"),
    "dlopen": (2000, "loads"),
    "heap": (1024, "MiB"),
}


def graph_nodes(session: Session) -> str:
    return str(1 << 18 if session.small else 8 << 20)


def scan(session: Session) -> None:
    """Seconds for one check of a live graph of 512 MiB."""
    check = [str(session.compile("scan.c")), graph_nodes(session)]
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    results = session.compare(
        {
            "leaksweep": [*session.under("leaksweep"), *check],
            "on one core": [*one_core, *session.under("leaksweep"), *check],
            "lsan": [*session.under("lsan"), *check],
            "bdwgc": [session.compile("scan.c", "-DBDWGC", "-lgc"), graph_nodes(session)],
        }
    )
    ours, alone, lsan, bdwgc = took = [runs.printed() for runs in results.values()]
    print_row("", list(results))
    print_row("scan", [f"{seconds:.3f}" for seconds in took])
    session.judge(
        "Scan speed",
        f"{lsan / ours:.1f} x lsan, {bdwgc / ours:.1f} x bdwgc",
        "10 and 6",
        lsan / ours >= 10 and bdwgc / ours >= 6,
    )
    session.judge("Scan on all cores", f"{alone / ours:.2f} x the speed on one", "over 1", ours < alone)


def handoff(session: Session) -> None:
    """Wall seconds for threads that free each other's blocks."""
    tools = ["native", "leaksweep", "lsan"]
    print_row("threads", tools)
    for threads in ["2"] if session.small else ["2", "8", "64"]:
        results = session.compare_tools(tools, [session.compile("handoff.c"), threads])
        native, ours, lsan = took = [runs.wall for runs in results.values()]
        print_row(threads, [f"{seconds:.3f}" for seconds in took])
        session.judge(
            f"Handoff, {threads} threads",
            f"{ours / native:.2f} x glibc; lsan {lsan / native:.2f}",
            "1.10",
            ours / native <= 1.1,
        )


def startup(session: Session) -> None:
    """Wall milliseconds to start and end a clean process."""
    results = session.compare(
        {
            "native": ["/bin/echo"],
            "preload": [*session.under("preload"), "/bin/echo"],
            "lsan": ["LD_PRELOAD=liblsan.so.0", "/bin/echo"],
        },
        times=10 if session.small else 300,
    )
    native, ours, lsan = took = [runs.wall * 1e3 for runs in results.values()]
    print_row("", list(results))
    print_row("echo", [f"{milliseconds:.2f}" for milliseconds in took])
    session.judge(
        "Start and exit",
        f"adds {ours - native:.2f} ms; lsan {lsan - native:.2f} ms",
        "a quarter of lsan",
        ours - native <= (lsan - native) / 4,
    )


def wide(session: Session) -> None:
    """Unusual uses of the heap, at a usual size and at ten times that: wall time and peak memory."""
    program, plugin = session.compile("wide.c"), session.compile("wide.c", "-DPLUGIN", "-shared", "-fPIC")
    print_row("", ["size", "native", "leaksweep", "over native"], width=20)
    for shape, (usual, unit) in SHAPES.items():
        if not session.wants(shape):
            continue
        took = []
        for size in [usual // 100 + 1, usual // 10] if session.small else [usual, usual * 10]:
            results = session.compare_tools(["native", "leaksweep"], [program, shape, str(size), plugin])
            native, ours = results.values()
            cells = [f"{runs.wall:.3f} s {runs.peak / MB:5.0f} MB" for runs in (native, ours)]
            ratios = f"{ours.wall / native.wall:.2f} {ours.peak / native.peak:5.2f}"
            print_row(shape, [f"{size:,} {unit}", *cells, ratios], width=20)
            took.append(ours.wall)
        growth = took[1] / took[0]
        session.judge(f"Ten times the work: {shape}", f"{growth:.1f} x the time", "15", growth <= 15)
