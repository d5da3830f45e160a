"""Runs tests/programs/chaos with cycles and checks going on, and compares what it observes with a native run.

LEAKSWEEP_SEED is the first seed. With LEAKSWEEP_CHAOS_SECONDS it goes on to further seeds for that long.
"""

import itertools
import json
import os
import time

import harness
import host

FIRST_SEED = int(os.environ.get("LEAKSWEEP_SEED", 1))
SECONDS = float(os.environ.get("LEAKSWEEP_CHAOS_SECONDS", 0))
BRIEFLY = 4  # seeds
FORCED = ["--cycle-every-ms=1", "--poison"]
MODES = [[], ["--reclaim=free", *FORCED], ["--reclaim=spill", *FORCED]]


def program():
    parts = [path for path in sorted((harness.PROGRAMS / "chaos").glob("*.c")) if path.name != "main.c"]
    # Lazy binding takes more stack than the coroutines have. Fortifying checks where a longjmp leads.
    return harness.compile_program("chaos/main.c", *parts, "-Wl,-z,now", "-D_FORTIFY_SOURCE=2")


def seeds():
    deadline = time.monotonic() + SECONDS
    for count, seed in enumerate(itertools.count(FIRST_SEED)):
        if count >= BRIEFLY and time.monotonic() > deadline:
            return
        yield seed


class Chaos(harness.TestCase):
    def assert_only_garbage_is_lost(self, report):
        """With a gap the report says that its leaks may be none."""
        lost = report["reclaimed"] + (report["leaks"] if not any(p["gaps"] for p in report["processes"]) else [])
        for leak in lost:
            names = harness.functions(leak)
            self.assertTrue(any(name.startswith("make_garbage") for name in names), names)

    def compare(self, seed, options, native):
        report = self.folder / "report.json"
        command = [*host.public_launcher(), "run", "--stats", "--report", report, *options, "--", program(), seed]
        with harness.Process(command, cwd="/") as process:
            checks = harness.check_until_it_ends(process) if seed % 4 else []
            result = process.wait(timeout=10)
        for line, native_line in itertools.zip_longest(result.stdout.splitlines(), native.stdout.splitlines()):
            self.assertEqual(line, native_line, result.stderr[-2000:])
        verdict = json.loads(report.read_text())
        self.assertEqual(verdict["command_status"], native.status)
        self.assertEqual(verdict["summary"]["misuses"], 0)
        for each in [verdict, *checks]:
            self.assert_only_garbage_is_lost(each)
        return len(checks), sum(process.get("stats", {}).get("cycles", 0) for process in verdict["processes"])

    def test_the_program_observes_what_it_does_natively(self):
        runs = checks = cycles = 0
        for seed in seeds():
            native = harness.run([program(), seed], cwd="/")
            self.assertEqual(native.stdout.splitlines()[-1], "ok", f"seed {seed}")
            for options in MODES:
                with self.subTest(seed=seed, options=options):
                    answered, collected = self.compare(seed, options, native)
                    runs, checks, cycles = runs + 1, checks + answered, cycles + collected
        print(f"{runs} runs, with {checks} checks and {cycles} cycles")
        self.assertGreater(min(checks, cycles), 0)
