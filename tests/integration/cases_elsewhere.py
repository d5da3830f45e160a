"""Compiles the cases in one place and runs them in another, for scripts/on-system. cases.py judges them.

A case that does not compile for the system, or that fails there without the library, is skipped and listed.
"""

import argparse
import collections
import errno
import fnmatch
import functools
import json
import os
import shlex
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cases
import harness

LISTING = "sources.json"


class CompiledCase(cases.Case):
    def __init__(self, source, folder):
        super().__init__(source)
        self.files = [folder / f"{source.stem}{suffix}" for suffix, _ in zip(("", ".so"), self.builds())]
        self.errors = folder / f"{source.stem}.errors"

    def command(self):
        return self.files

    def compile(self, prefix, flags):
        compiler = prefix + ("g++" if self.source.suffix == ".cc" else "gcc")
        for own_flags, file in zip(self.builds(), self.files):
            command = harness.compiler_command(self.source, *own_flags, *flags, compiler=compiler, output=file)
            done = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
            if done.returncode:
                self.errors.write_text(done.stderr)

    def unmet_need(self):
        if self.errors.exists():
            lines = self.errors.read_text().splitlines()
            telling = [line for line in lines if any(word in line for word in ("rror", "undefined", "cannot find"))]
            return f"does not compile: {(telling or lines)[0].rpartition('/')[2]}"
        if self.misuses:  # glibc's own malloc ends it
            return None
        try:
            result = harness.run(self.files, cwd=harness.scratch_folder())
        except AssertionError:
            return "hangs without the library"
        if "mode" in self.header and f"(errno {errno.ENOMEM})" in result.stdout:  # of garbage, as it is meant to
            return None
        if result.status != self.status or result.stdout.splitlines()[-1:] != ["ok"]:
            last_words = (result.stdout + result.stderr).strip().splitlines()[-1:]
            return " ".join([f"exits {result.status} without the library:", *last_words])
        return None


def compile_cases(arguments):
    sources = [source for folder in arguments.sources for source in cases.sources(folder)]
    chosen = set()
    for pattern in arguments.patterns or ["*"]:
        matches = [source for source in sources if fnmatch.fnmatchcase(source.stem, pattern)]
        if not matches:
            sys.exit(f"no case is named {pattern}")
        chosen.update(matches)
    # Of two cases with one name, that of the later folder counts.
    named = {source.stem: CompiledCase(source, arguments.folder) for source in sources if source in chosen}
    suitable = [case for case in named.values() if case.suits(arguments.arch)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda case: case.compile(arguments.prefix, shlex.split(arguments.flags)), suitable))
    (arguments.folder / LISTING).write_text(json.dumps([str(case.source) for case in suitable]))
    return 0


def judge(case, verbose):
    """Runs a case in each of its modes, and prints what did not pass. Returns the verdicts."""
    name = case.source.stem
    if need := case.unmet_need():
        print(f"SKIPPED {name}: {need}", flush=True)
        return ["skipped"]
    verdicts = []
    for kind in cases.TESTS_OF_MODE[case.header.get("mode")]:
        suite = type(kind.__name__, (kind,), {})
        suite.add(case)
        result, start = unittest.TestResult(), time.monotonic()
        suite(f"test_{name}").run(result)
        title = f"{name} ({getattr(kind, 'strategy', 'report')}, {time.monotonic() - start:.1f} s)"
        for _, trace in result.failures + result.errors:
            print(f"FAILED {title}\n{trace}", flush=True)
        if verbose and result.wasSuccessful():
            print(f"passed {title}", flush=True)
        verdicts.append("passed" if result.wasSuccessful() else "failed")
    return verdicts


def run_cases(arguments):
    if os.geteuid() != 0:
        sys.exit("some cases need root")
    sources = json.loads((arguments.folder / LISTING).read_text())
    chosen = [CompiledCase(Path(source), arguments.folder) for source in sources]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(functools.partial(judge, verbose=arguments.verbose), chosen))
    count = collections.Counter("failed" if "failed" in modes else modes[0] for modes in verdicts)
    runs = sum(len(modes) for modes in verdicts if modes != ["skipped"])
    print(f"{len(chosen)} cases: {count['passed']} passed, {count['failed']} failed, {count['skipped']} skipped; {runs} runs")
    return 1 if count["failed"] or not count["passed"] else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the compiled cases")
    steps = parser.add_subparsers(required=True)
    step = steps.add_parser("compile")
    step.set_defaults(step=compile_cases)
    step.add_argument("--arch", required=True)
    step.add_argument("--prefix", default="", help="what comes before gcc and g++ in their names")
    step.add_argument("--flags", default="")
    step.add_argument("--sources", type=Path, action="append", default=[cases.CASES])
    step.add_argument("patterns", nargs="*")
    step = steps.add_parser("run")
    step.set_defaults(step=run_cases)
    step.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    return arguments.step(arguments)


if __name__ == "__main__":
    sys.exit(main())
