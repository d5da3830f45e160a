"""For the tests of how the library treats its host. Most run tests/programs/host/steps.c."""

import contextlib
import subprocess

import harness

LEAK = (1, 80)  # of the step `leak`
MIB = 1 << 20
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
STRATEGIES = ["free", "spill"]


def program(name, *flags):
    return harness.compile_program(f"host/{name}.c", *flags)


def steps(text, *flags):
    return [program("steps", *flags), *text.split()]


def public_launcher():
    return [harness.public_prefix() / "bin" / "leaksweep"]


def public_library():
    return harness.public_prefix() / "lib" / "libleaksweep.so"


def launch(text, *options, **how):
    return harness.launch(*steps(text), options=options, launcher=public_launcher(), **how)


@contextlib.contextmanager
def waiting(command, **how):
    """Runs `steps ... say_pid wait_for_eof ...` up to the wait. Gives the harness's process, and that pid."""
    with harness.Process(command, stdin=subprocess.PIPE, **how) as process:
        harness.wait_until(lambda: "\n" in process.output() or process.ended(), "the program's pid")
        yield process, int(process.output().split()[0])


def resume(process):
    process.child.stdin.close()
    return process.wait()


def unchecked(result):
    return [process["outcome"] for process in result.report["processes"] if not process["checked"]]


def reclaimed_bytes(result):
    return result.report["summary"]["reclaimed_bytes"]


class TestCase(harness.TestCase):
    def require_native(self, text):
        """Skips the test if this machine does not allow the steps even without the library."""
        if harness.run(steps(text)).status != 0:
            self.skipTest(f"this machine does not allow {text}")

    def assert_finds_the_leak(self, result, status=harness.LEAKS_FOUND):
        self.assert_status(result, status)
        self.assert_leaked(result, *LEAK)
        self.assertEqual(unchecked(result), [], result.stderr)
        self.assertIn("lose", harness.functions(result.report["leaks"][0]))
