"""Each block gets its own stack, also where stacks never repeat and their look-up is put off."""

import harness

LEVELS = 11
LOST_SIZES = [*range(4, 1 << LEVELS, 4), (1 << LEVELS) - 1]


def path_of(leak):
    turns = [name for name in reversed(harness.functions(leak)) if name in ("left", "right")]
    return int("".join("01"[turn == "right"] for turn in turns) or "0", 2)


class RareStacks(harness.TestCase):
    def assert_sizes_match_paths(self, event, *options):
        program = harness.compile_program("host/rare_stacks.c")
        plugin = harness.compile_program("host/rare_stacks.c", "-shared", "-fPIC")
        result = harness.launch(program, event, plugin, options=options)
        lost = result.report["leaks"] + result.report.get("reclaimed", [])
        found = sorted((leak["bytes"], path_of(leak)) for leak in lost)
        self.assertEqual(found, [(size, size) for size in LOST_SIZES], result.stderr[-500:])

    def test_whatever_follows_an_allocation(self):
        for event in ["nothing", "dlclose", "fork", "thread"]:
            with self.subTest(event):
                self.assert_sizes_match_paths(event)

    def test_while_cycles_run(self):
        self.assert_sizes_match_paths("nothing", "--reclaim=free", "--cycle-every-ms=1")
