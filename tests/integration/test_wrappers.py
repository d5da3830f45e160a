"""The functions that the library stands in front of give their native results, on little more stack."""

import re

import harness
import host

EXTRA_STACK_BYTES = 1536


class BlockingCalls(host.TestCase):
    def check(self, disturbance, *options):
        program = host.program("blocking_calls", "-I", harness.ROOT / "preload")
        result = harness.launch(program, disturbance, options=["--stats", *options])
        self.assertEqual(result.stdout.splitlines()[-1], "ok", result.stderr)
        source = (harness.ROOT / "preload" / "interpose" / "blocking.c").read_text()
        wrapped = set(re.findall(r"X\((\w+), \d, \w+\)", source))
        self.assertEqual(set(result.stdout.split()), wrapped | {"syscall", "ok"})
        return result.report["processes"][0]["stats"]["cycles"]

    def test_while_cycles_find_them_parked(self):
        self.assertGreater(self.check("parked", "--reclaim=free", "--cycle-every-ms=1"), 0)

    def test_while_cycles_signal_them(self):
        self.assertGreater(self.check("signalled", "--reclaim=free", "--cycle-every-ms=1"), 0)

    def test_while_requests_interrupt_them(self):
        self.check("requested")


class StackUse(host.TestCase):
    def test_each_wrapper_takes_little_more_stack_than_libc(self):
        def sizes(result):
            return {name: int(size) for name, size in map(str.split, result.stdout.splitlines())}

        program = host.program("stack_use", "-Wl,-z,now", "-fno-builtin")
        native = sizes(harness.run([program]))
        for options in [[], *([f"--reclaim={strategy}"] for strategy in host.STRATEGIES)]:
            ours = sizes(harness.launch(program, options=options))
            self.assertEqual(ours.keys(), native.keys())
            for name in native:
                with self.subTest(name, options=options):
                    self.assertLessEqual(ours[name], native[name] + EXTRA_STACK_BYTES)
