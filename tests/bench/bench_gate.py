"""The verdict on 10,000 and 100,000 distinct leaks: with a baseline, 5,000 rules, SARIF and JUnit."""

import random
import sys
import tempfile
from pathlib import Path

from driver.session import Command, Session, print_row

RULES = 5000
MOST_GROWTH = 2  # of the time for each leak, at ten times as many


def program_text(width: int, prefix: str) -> str:
    """Each of `width` functions leaks under each of `width` callers, through a dozen frames."""
    lines = ["#include <stdlib.h>", "void *volatile sink;", "void (*next)(void);", "void call0(void) { next(); }"]
    lines += [f"void call{i}(void) {{ call{i - 1}(); }}" for i in range(1, 10)]
    for i in range(width):
        lines.append(f"void {prefix}_{i}(void) {{ sink = malloc(16); }}")
        lines.append(f"void suite_{i}(void) {{ call9(); }}")
    lines.append("void suites(void) {" + "".join(f"suite_{i}();" for i in range(width)) + "}")
    lines.append("int main(void) {" + "".join(f"next = {prefix}_{i}; suites();" for i in range(width)) + "}")
    return "\n".join(lines)


def record(session: Session, width: int, prefix: str) -> Path:
    source = session.scratch / f"{prefix}{width}.c"
    source.write_text(program_text(width, prefix))
    saved = source.with_suffix(".leaks")
    session.run([session.build / "bin" / "leaksweep", "run", "-o", saved, session.compile(str(source), "-O0")])
    return saved


def measure(session: Session, width: int) -> dict[str, float]:
    saved, renamed = record(session, width, "create"), record(session, width, "renamed")
    baseline, sanitizer, valgrind = (session.scratch / f"{name}{width}" for name in ("known", "lsan", "valgrind"))
    pick = random.Random(1).randrange
    sanitizer.write_text("".join(f"leak:create_{i}*_unused\n" for i in range(RULES)))
    rule = "{{\nrule\nMemcheck:Leak\nfun:malloc\nfun:create_{}\n...\nfun:su*_{}\n}}\n"
    valgrind.write_text("".join(rule.format(pick(width), pick(width)) for _ in range(RULES)))
    jobs: dict[str, Command] = {
        "text report": [saved],
        "write a baseline": ["--baseline", baseline, "--update-baseline", saved],
        "all known": ["--baseline", baseline, saved],
        "all new, all stale": ["--baseline", baseline, renamed],
        "LeakSanitizer rules": ["--suppressions", sanitizer, saved],
        "Valgrind rules": ["--suppressions", valgrind, saved],
        "SARIF": ["--report", session.scratch / "out.sarif", saved],
        "JUnit": ["--report", session.scratch / "out.xml", saved],
    }
    leaksweep = session.build / "bin" / "leaksweep"
    return {name: session.run([leaksweep, "report", *words]).cpu for name, words in jobs.items()}


def main() -> int:
    small = "--small" in sys.argv
    widths = (10, 32) if small else (100, 317)
    with tempfile.TemporaryDirectory(prefix="leaksweep-bench-") as scratch:
        session = Session(Path(sys.argv[1]).resolve(), Path(scratch), 1, small, [], [])
        few, many = (measure(session, width) for width in widths)
    print_row("CPU time", [f"{width**2:,} leaks" for width in widths], 20)
    for name in few:
        print_row(name, [f"{few[name]:.2f} s", f"{many[name]:.2f} s"], 20)
    return 0 if all(many[name] <= few[name] * 10 * MOST_GROWTH for name in few) else 1


if __name__ == "__main__":
    sys.exit(main())
