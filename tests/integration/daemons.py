"""Drives tests/programs/daemons/daemon.c, and asks leaksweep about it in JSON."""

import contextlib
import json
import subprocess

import harness

# What one `lose` and one `grow` allocate, as (blocks, bytes).
LOST = (100, 10_000)
ENTRIES = (100, 6_400)
KEYS = (100, 3_200)


class Daemon(harness.Process):
    """`current` is the process that obeys now; after `fork` or `daemonize` that is no longer `pid`."""

    def __init__(self, *words, options="", program=None, prefix=(), env=None, **popen):
        program = program or harness.compile_program("daemons/daemon.c")
        env = harness.preload_environment(options) if env is None else env
        super().__init__([*prefix, program], env=env, stdin=subprocess.PIPE, **popen)
        self.first_words = words or ("ping",)

    def __enter__(self):
        with contextlib.ExitStack() as cleanup:
            cleanup.push(self)
            self.tell(*self.first_words)
            cleanup.pop_all()
        return self

    def tell(self, *words):
        answers = self.output().count("\n") + len(words)
        self.child.stdin.write("".join(f"{word}\n" for word in words).encode())
        self.child.stdin.flush()
        harness.wait_until(lambda: self.output().count("\n") >= answers or self.failed(), f"{words}")
        assert not self.failed(), self.output("stderr")
        self.current = int(self.output().split()[-1])

    def failed(self):
        return "disturbed" in self.output("stderr")


def ask(command, *arguments, **how):
    """Runs a subcommand, with what it printed as the result's report."""
    result = harness.leaksweep(command, "--format=json", *arguments, **how)
    result.report = json.loads(result.stdout) if result.stdout else None
    return result


def by_function(entries):
    """Leaks, changes or rises, by the innermost function of their stacks."""
    return {harness.functions(entry)[0]: entry for entry in entries if entry["stack"]}
