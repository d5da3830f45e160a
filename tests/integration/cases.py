"""Runs each program in tests/programs/cases, and compares the result with the comment that opens it.

    leaks: BLOCKS BYTES       what it loses
    stack: INNER ... OUTER    functions that the stack of some leak runs through
    misuses: COUNT            how many it makes, if any
    exit: STATUS              its own status, if that is not 0
    honest: yes               it may be listed as not checked instead, but never with a wrong verdict
    probe: yes                `leaksweep check` is run on it, over and over, until it ends
    root: yes                 it is skipped for other users
    arch: NAME                it is for x86_64 or aarch64 alone
    options: FLAGS            for `leaksweep run`
    libs: FLAGS               for the linker
    plugin: yes               it is also built with -DPLUGIN, and gets that library as its argument
    mode: reclaim             it makes garbage, and must stay small under both strategies
    mode: free                likewise, under that strategy alone
    mode: spill               likewise
    resident: MB              what small means, if that is not 150
    steady: yes               it would see a cycle's helper, so it collects only at exit
    gap: WORDS                the library must say so instead of collecting, if the system allows the case

A case without a mode runs under both strategies too. There it collects all the time, with poison, and what
it has reclaimed must be among what it loses. Every program prints "ok" last. LEAKSWEEP_REPEAT=N runs each N
times.
"""

import json
import os
import platform
import re

import harness

CASES = harness.PROGRAMS / "cases"
REPEAT = int(os.environ.get("LEAKSWEEP_REPEAT", 1))
RESIDENT_MB = 150


class Case:
    def __init__(self, source):
        self.source = source
        opening = source.read_text().partition("#include")[0]
        self.header = dict(re.findall(r"^// (\w+): (.*?)\s*$", opening, re.MULTILINE))
        self.status = int(self.header.get("exit", 0))
        self.options = self.header.get("options", "").split()
        self.misuses = int(self.header.get("misuses", 0))
        self.leaks = tuple(map(int, self.header.get("leaks", "").split()))

    def suits(self, architecture):
        return self.header.get("arch", architecture) == architecture

    def builds(self):
        """The compiler's flags for each word of the command."""
        builds = [[], ["-DPLUGIN", "-shared", "-fPIC"]] if "plugin" in self.header else [[]]
        return [[*flags, *self.header.get("libs", "").split()] for flags in builds]

    def command(self):
        return [harness.compile_program(self.source, *flags) for flags in self.builds()]


class CaseTest(harness.TestCase):
    @classmethod
    def add(cls, case):
        def test(self):
            for _ in range(REPEAT):
                self.check(case)

        setattr(cls, f"test_{case.source.stem}", harness.needs_root(test) if "root" in case.header else test)

    def run_to_its_end(self, case, *options):
        report = self.folder / "report.json"
        command = [harness.LEAKSWEEP, "run", "--report", report, *case.options, *options, "--", *case.command()]
        with harness.Process(command, cwd=self.folder) as process:
            answers = harness.check_until_it_ends(process) if "probe" in case.header else None
            result = process.wait()
        self.assertEqual(result.stdout.splitlines()[-1:], ["ok"], result.stderr)
        self.assertNotEqual(answers, [], "no check was answered")
        result.report = json.loads(report.read_text())
        return result

    def was_honestly_unchecked(self, case, result):
        return "honest" in case.header and result.report["summary"]["unchecked"] > 0


class ReportTest(CaseTest):
    def check(self, case):
        result = self.run_to_its_end(case)
        if self.was_honestly_unchecked(case, result):
            self.assert_status(result, harness.NOT_CHECKED)
            return
        self.assert_status(result, case.status or (harness.LEAKS_FOUND if case.leaks[0] or case.misuses else 0))
        self.assertEqual(len(result.report["misuses"]), case.misuses, result.stderr)
        self.assert_leaked(result, *case.leaks)
        if names := case.header.get("stack", "").split():
            stacks = (iter(harness.functions(leak)) for leak in result.report["leaks"])
            self.assertTrue(any(all(name in stack for name in names) for stack in stacks), result.stderr)


class ReclaimTest(CaseTest):
    strategy = None

    def check(self, case):
        forced = [] if case.header.keys() & {"mode", "steady"} else [f"--cycle-every-ms={5 * harness.SLOWDOWN}"]
        result = self.run_to_its_end(
            case, f"--reclaim={self.strategy}", "--poison", "--stats", "--collect-at-exit", *forced
        )
        self.assert_status(result, case.status)
        if "mode" in case.header:
            self.assertLess(result.peak_bytes, int(case.header.get("resident", RESIDENT_MB)) * 1e6)
        else:
            self.assertLessEqual(result.report["summary"]["reclaimed_bytes"], case.leaks[1], result.stderr)
        declined = "gap" in case.header and f"nothing is reclaimed for now: {case.header['gap']}" in result.stderr
        if not declined and not self.was_honestly_unchecked(case, result):
            ended = [process for process in result.report["processes"] if process["outcome"] != "replaced"]
            cycles = [process["stats"]["cycles"] for process in ended]
            # A process that exits while another of its threads is in exec rightly makes no cycle.
            self.assertGreater(max(cycles) if "honest" in case.header else min(cycles), 0, result.stderr)


class FreeTest(ReclaimTest):
    strategy = "free"


class SpillTest(ReclaimTest):
    strategy = "spill"


TESTS_OF_MODE = {
    None: [ReportTest, FreeTest, SpillTest],
    "reclaim": [FreeTest, SpillTest],
    "free": [FreeTest],
    "spill": [SpillTest],
}


def sources(folder=CASES):
    return sorted([*folder.glob("*.c"), *folder.glob("*.cc")])


def with_cases(garbage):
    """A class decorator that adds a test for each case that the class suits: of those with a mode, or the rest."""

    def add_to(suite):
        for case in map(Case, sources()):
            mode = case.header.get("mode")
            if bool(mode) == garbage and case.suits(platform.machine()) and suite.__base__ in TESTS_OF_MODE[mode]:
                suite.add(case)
        return suite

    return add_to
