"""Runs each program in tests/programs/cases, and compares the result with the comment that opens it.

    leaks: BLOCKS BYTES       what it loses
    stack: INNER ... OUTER    functions that the stack of some leak runs through
    exit: STATUS              its own status, if that is not 0
    libs: FLAGS               for the linker
    plugin: yes               it is also built with -DPLUGIN, and gets that library as its argument
    mode: reclaim             it makes garbage, and must stay small under both strategies
    mode: free                likewise, but it needs its address space back, which `spill` keeps
    mode: spill               likewise, but it hides pointers, so `free` may not be tried on it

Every program prints "ok" last. LEAKSWEEP_REPEAT=N runs each N times.
"""

import os
import re

import harness

CASES = harness.PROGRAMS / "cases"
REPEAT = int(os.environ.get("LEAKSWEEP_REPEAT", 1))
RESIDENT_LIMIT = 150_000_000


class Case:
    def __init__(self, source):
        self.source = source
        opening = source.read_text().partition("#include")[0]
        self.header = dict(re.findall(r"^// (\w+): (.*?)\s*$", opening, re.MULTILINE))
        self.status = int(self.header.get("exit", 0))

    def command(self):
        libraries = self.header.get("libs", "").split()
        builds = [[], ["-DPLUGIN", "-shared", "-fPIC"]] if "plugin" in self.header else [[]]
        return [harness.compile_program(self.source, *flags, *libraries) for flags in builds]


class CaseTest(harness.TestCase):
    @classmethod
    def add(cls, case):
        def test(self):
            for _ in range(REPEAT):
                self.check(case)

        setattr(cls, f"test_{case.source.stem}", test)

    def run_to_its_end(self, case, status, *options):
        result = harness.launch(*case.command(), options=options, cwd=self.folder)
        self.assertEqual(result.stdout.splitlines()[-1:], ["ok"], result.stderr)
        self.assert_status(result, status)
        return result


class Report(CaseTest):
    def check(self, case):
        blocks, size = map(int, case.header["leaks"].split())
        result = self.run_to_its_end(case, case.status or (harness.LEAKS_FOUND if blocks else 0))
        self.assert_leaked(result, blocks, size)
        if names := case.header.get("stack", "").split():
            stacks = (iter(harness.functions(leak)) for leak in result.report["leaks"])
            self.assertTrue(any(all(name in stack for name in names) for stack in stacks), result.stderr)


class ReclaimTest(CaseTest):
    strategy = None

    def check(self, case):
        result = self.run_to_its_end(case, case.status, f"--reclaim={self.strategy}")
        if "mode" in case.header:
            self.assertLess(result.peak_bytes, RESIDENT_LIMIT)


class Free(ReclaimTest):
    strategy = "free"


class Spill(ReclaimTest):
    strategy = "spill"


SUITES = {None: [Report, Free, Spill], "reclaim": [Free, Spill], "free": [Free], "spill": [Spill]}
for each in map(Case, sorted([*CASES.glob("*.c"), *CASES.glob("*.cc")])):
    for suite in SUITES[each.header.get("mode")]:
        suite.add(each)
del suite
