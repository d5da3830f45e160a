"""Programs that were not written for these tests print what they print natively, and get the right verdict."""

import os
import re
import shlex
import shutil
import unittest

import harness
import host

WORKLOADS = harness.ROOT / "tests" / "bench" / "workloads"
QUICK_WORKLOADS = {"lua", "gawk"}


class BesideNative(harness.TestCase):
    def launch_beside_native(self, command, *options, cwd=None):
        if not shutil.which(command[0], path=harness.ENVIRONMENT["PATH"]):
            self.skipTest(f"needs {command[0]}")
        how = {"cwd": cwd or self.folder, "env": {"HOME": self.folder}}
        native = harness.run(command, **how)
        self.assert_status(native, 0)
        result = harness.launch(*command, options=options, **how)
        self.assertEqual((result.report["command_status"], result.stdout), (0, native.stdout), result.stderr)
        self.assertEqual((host.unchecked(result), result.report["misuses"]), ([], []), result.stderr)
        self.assertNotIn("stack mismatch", result.stderr)
        return result


class Tools(BesideNative):
    @harness.needs("valgrind")
    def test_the_totals_are_those_of_valgrind(self):
        self.write("numbers", "3\n10\n2\n")
        harness.compile_program("example.c", "-c", output=self.folder / "a.o")
        for line in ("expr 1 + 2", "sort -rn numbers", "ld -r a.o -o b.o", "perl -e 1"):
            with self.subTest(line):
                result = self.launch_beside_native(line.split())
                printed = harness.run(["valgrind", *line.split()], cwd=self.folder).stderr.replace(",", "")
                lost = re.findall(r"(?:definitely|indirectly) lost: (\d+) bytes in (\d+) blocks", printed)
                self.assert_leaked(
                    result, sum(int(blocks) for _, blocks in lost), sum(int(size) for size, _ in lost)
                )
                for leak in result.report["leaks"]:
                    self.assertIn("__libc_start_main", " ".join(harness.functions(leak)))

    def test_clean_programs_come_out_clean_with_the_stacks_that_libunwind_finds(self):
        self.write("text", "words\n" * 500_000)
        for line in (
            "python3 -c 'import json,re,decimal'",
            "sqlite3 :memory: 'select 1 + 2'",
            "jq -n '[1, 2] | add'",
            "xz -T2 -1 --block-size=1M -c text",
        ):
            with self.subTest(line):
                self.assert_status(self.launch_beside_native(shlex.split(line), "--verify-stacks"), 0)

    def test_tools_and_runtimes_behave_in_every_mode(self):
        self.write("Makefile", "all: a b\na b: ; @echo $@ | tr a-z A-Z >/dev/null\nall: ; @echo made\n")
        self.write(
            "Sum.java", "class Sum { public static void main(String[] a) { System.out.println(1 + 2); } }"
        )
        example = harness.PROGRAMS / "example.c"
        for line in (
            """bash -c 'for i in 1 2 3; do echo "$(echo $i | cat)" & wait; done'""",
            "make -j2",
            "git hash-object Makefile",
            f"gcc -O2 -S -o - '{example}'",
            f"clang -O2 -S -o - '{example}'",
            "python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1, -2]))'",
            "ruby -e 'puts 4.times.map { |i| Thread.new { Fiber.new { i.to_s * 9 }.resume } }.map(&:value)'",
            "php -r 'echo json_encode(range(1, 9));'",
            "node -e 'setTimeout(() => console.log(Buffer.alloc(1e7).length), 10)'",
            "java Sum.java",
        ):
            for options in ([], ["--reclaim=spill", "--cycle-every-ms=20"]):
                with self.subTest(line, options=options):
                    self.launch_beside_native(shlex.split(line), *options)


class Workloads(BesideNative):
    def commands(self):
        for row in (WORKLOADS / "commands.tsv").read_text().splitlines():
            name, line = row.split("\t")
            if harness.ALL or name in QUICK_WORKLOADS:
                yield name, shlex.split(line)

    def each(self, *options):
        for name, command in self.commands():
            with self.subTest(name):
                result = self.launch_beside_native(command, *options, cwd=WORKLOADS)
                self.assertLess(result.peak_bytes, 600 * host.MIB)

    @unittest.skipUnless("LEAKSWEEP_SLOW" in os.environ, "takes ten minutes; set LEAKSWEEP_SLOW")
    def test_every_stack_is_the_one_that_libunwind_finds(self):
        self.each("--verify-stacks")

    def test_with_forced_cycles_and_poison(self):
        self.each("--reclaim=free", "--cycle-every-ms=5", "--poison")

    def test_with_nothing_freed_but_by_the_collector(self):
        """Every stack leaks here, so a JSON report of them all would take gigabytes to read."""
        options = ["--reclaim=free", "--cycle-every-ms=5", "--poison", "--ignore-free", "--top=1", "--stats"]
        for name, command in self.commands():
            with self.subTest(name):
                native = harness.run(command, cwd=WORKLOADS)
                result = harness.leaksweep("run", *options, "--", *command, cwd=WORKLOADS)
                self.assertEqual((result.status, result.stdout), (0, native.stdout), result.stderr)
                self.assertRegex(result.stderr, r"reclaimed; 1 process checked")
                self.assertLess(float(re.search(r"heap +([\d.]+) MiB in use", result.stderr)[1]), 250)
                # Python's peak is that of the report, with its 640,000 stacks.
                self.assertLess(result.peak_bytes, 1024 * host.MIB)
