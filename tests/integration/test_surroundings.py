"""Limits, filters and other surroundings that the library has to live with."""

import re

import harness
import host
from daemons import ask

SYS_MINCORE, SYS_PPOLL = 27, 271


class Surroundings(host.TestCase):
    def check_while_waiting(self, text, prefix=()):
        steps = host.steps(f"{text} say_pid wait_for_eof")
        with host.waiting([*prefix, "env", f"LD_PRELOAD={host.public_library()}", *steps]) as (process, pid):
            result = ask("check", pid)
            self.assert_status(host.resume(process), 0)
        self.assert_finds_the_leak(result)
        self.assertIsNone(result.report["processes"][0]["gaps"])

    def test_check_is_answered_while_libcs_own_thread_is_blocked(self):
        self.check_while_waiting("leak read_asynchronously")

    def test_where_no_signal_can_be_queued_check_says_so_and_the_last_check_is_made(self):
        command = host.steps("leak thread forbid_queued_signals say_pid wait_for_eof")
        with host.waiting(command, env=harness.preload_environment()) as (process, pid):
            self.assertIn("ulimit -i", ask("check", "--timeout=1ms", pid).stderr)
            self.assertIn("80 B in 1 block", host.resume(process).stderr)

    @harness.needs_root
    @harness.needs("strace")
    def test_a_huge_reservation_is_not_searched_page_by_page_after_dropping_root(self):
        log = self.folder / "log"
        strace = ["strace", "-f", "-e", "trace=mincore", "-o", log]
        self.check_while_waiting("leak reserve=8192 drop_privileges", prefix=strace)
        asked = sum(map(int, re.findall(r"mincore\(\w+, (\d+)", log.read_text())))
        self.assertLess(asked, 1 << 30)

    @harness.needs_root
    def test_an_ordinary_user_may_lock_all_memory_within_the_usual_limit(self):
        for step in ("lock_memory", "lock_current_memory"):
            with self.subTest(step):
                text = f"limit_locked_memory={8 * host.MIB} drop_privileges {step} leak"
                self.require_native(text)
                self.assert_finds_the_leak(host.launch(text))

    def test_a_filter_that_kills_is_known_to_the_next_program(self):
        self.assert_finds_the_leak(host.launch(f"forbid={SYS_MINCORE} start_bare=execve"))
        result = host.launch(f"forbid={SYS_PPOLL} start_bare=execve")
        self.assertEqual(host.unchecked(result), ["sandboxed"])
        self.assertIn("the command exited 0", result.stderr)



class DeathTests(host.TestCase):
    def test_googletest_gives_its_native_results(self):
        program = harness.compile_program("host/death_tests.cc", "-lgtest", "-lgtest_main")
        for style in ("threadsafe", "fast"):
            for options in [[], *([f"--reclaim={strategy}"] for strategy in host.STRATEGIES)]:
                with self.subTest(style, options=options):
                    result = harness.launch(program, f"--gtest_death_test_style={style}", options=options)
                    self.assertIn("[  PASSED  ] 4 tests", result.stdout, result.stderr)
                    self.assert_status(result, 0)


class ReplacedFunctions(host.TestCase):
    def test_the_library_does_not_call_a_programs_own_clock(self):
        program = host.program("own_clock", "-rdynamic")
        result = harness.launch(program, options=["--reclaim=free", "--cycle-every-ms=1", "--stats"])
        self.assert_status(result, 0)
        self.assertGreater(host.reclaimed_bytes(result), 0, result.stderr)
