"""The program cannot tell that the library is there, and neither can the tools around it."""

import os

import harness
import host

RECLAIMING = [[f"--reclaim={strategy}"] for strategy in host.STRATEGIES]


class Transparency(host.TestCase):
    def test_signals_descriptors_and_children_are_as_they_are_natively(self):
        native = harness.run([host.program("onlooker")])
        self.assert_status(native, 0)
        for options in [[], *RECLAIMING]:
            with self.subTest(options):
                self.assertEqual(
                    harness.launch(host.program("onlooker"), options=options).stdout, native.stdout
                )

    def under_tool(self, tool, strategy):
        environment = harness.preload_environment(f"reclaim={strategy}:report={self.folder}/report.json")
        settings = [f"{name}={value}" for name, value in environment.items()]
        result = harness.run([*tool, "env", *settings, *host.steps("keep thread garbage=200 verify say=ok")])
        self.assertIn("ok\n", result.stdout)
        self.assertRegex(result.stderr, r"MiB in [\d,]+ blocks reclaimed")
        return result

    @harness.needs("gdb")
    def test_gdb_never_stops_for_us(self):
        for strategy in host.STRATEGIES:
            with self.subTest(strategy):
                result = self.under_tool(["gdb", "-nx", "-batch", "-ex", "run", "--args"], strategy)
                self.assertIn("exited normally", result.stdout)
                self.assertNotIn("received signal", result.stdout)

    @harness.needs("strace")
    def test_under_strace(self):
        for strategy in host.STRATEGIES:
            with self.subTest(strategy):
                self.assert_status(self.under_tool(["strace", "-f", "-o", os.devnull], strategy), 0)

    @harness.needs("strace")
    def test_strace_around_the_launcher(self):
        launcher = ["strace", "-f", "-o", os.devnull, harness.LEAKSWEEP]
        self.assert_finds_the_leak(harness.launch(*host.steps("thread leak"), launcher=launcher))

    @harness.needs_root
    def test_as_an_ordinary_user(self):
        self.assert_finds_the_leak(host.launch("keep thread leak", cwd="/", **host.NOBODY))
        for options in RECLAIMING:
            with self.subTest(options):
                result = host.launch("keep thread garbage=200 verify", *options, cwd="/", **host.NOBODY)
                self.assert_status(result, 0)
                self.assertGreater(host.reclaimed_bytes(result), 100 * host.MIB, result.stderr)


class BadFree(host.TestCase):
    def check(self, kind, size, names):
        with self.subTest(kind=kind, size=size):
            result = harness.launch(host.program("bad_free"), kind, size)
            self.assertEqual(result.stdout, "ok\n", result.stderr)
            self.assert_status(result, harness.LEAKS_FOUND)
            self.assert_leaked(result, 0, 0)
            [misuse] = result.report["misuses"]
            self.assertIn(misuse["kind"], names)
            caller = "realloc_wrongly" if kind.startswith("realloc") else "free_wrongly"
            self.assertEqual(harness.functions(misuse)[:2], [caller, "main"])

    def test_a_double_free_is_reported_with_its_stack_and_harms_nothing(self):
        for kind in ("twice", "twice-across-threads", "realloc-freed"):
            self.check(kind, 48, ["double free"])
            self.check(kind, 5000, ["double free"])
            # Nothing is left of a large block to tell which it was.
            self.check(kind, 4 << 20, ["double free", "invalid free"])

    def test_so_is_a_pointer_into_a_block(self):
        for kind in ("interior", "unaligned", "realloc-interior"):
            for size in (48, 5000, 4 << 20):
                self.check(kind, size, ["invalid free"])

    def test_so_is_a_pointer_outside_the_heap(self):
        for kind in ("stack", "global", "mapping", "wild", "small-number"):
            self.check(kind, 48, ["invalid free"])
