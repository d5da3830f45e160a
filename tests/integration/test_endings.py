"""However a process ends, and whatever it did to its surroundings, it is checked or listed as not checked."""

import json
import os
import shutil
import signal

import harness
import host

FATAL_SIGNALS = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGPIPE, signal.SIGALRM, signal.SIGUSR1]

# steps -> the process's own status
ENDINGS = {
    "": 0,
    "call_exit=3": 3,
    "thread call_exit=0": 0,
    "call_underscore_exit": 0,
    "call_capital_exit": 0,
    "call_quick_exit": 0,
    "call_exit_group": 0,
    "leave_main": 0,
    "leave_main call_exit=4": 4,
    "leave_main raise_signal=15": 143,
    "write_to_closed_pipe": 141,
    "handle_by_raising=15 raise_signal=15": 143,
    "handle_by_exiting=2 raise_signal=2": 0,
    "handle_once=15 raise_signal=15 raise_signal=15": 143,
    "fail_to_exec": 0,
    **{f"thread raise_signal={number:d}": 128 + number for number in FATAL_SIGNALS},
}
SURROUNDINGS = [
    "change_directory",
    "clear_environment",
    "overwrite_environment",
    "close_descriptors",
    "limit_descriptors=20",
    "limit_descriptors=3",
    "limit_file_size=0",
    "block_signals",
    "not_dumpable",
    "lock_memory",
]
PRIVILEGED_SURROUNDINGS = ["drop_privileges", "drop_privileges forbid_processes", "new_network"]


class EveryEndingIsChecked(host.TestCase):
    def test_under_the_launcher(self):
        for ending, status in ENDINGS.items():
            with self.subTest(ending):
                self.assert_finds_the_leak(host.launch(f"leak {ending}"), status or harness.LEAKS_FOUND)

    def test_the_bare_library_prints_the_leak_and_keeps_the_status(self):
        for ending, status in ENDINGS.items():
            with self.subTest(ending):
                result = harness.preload(*host.steps(f"leak {ending}"))
                self.assert_status(result, status)
                self.assertIn("80 B in 1 block", result.stderr)

    def test_the_bare_library_prints_nothing_for_a_clean_process(self):
        for ending, status in ENDINGS.items():
            with self.subTest(ending):
                result = harness.preload(*host.steps(f"keep {ending}"))
                self.assertEqual((result.status, result.stderr), (status, ""))

    def test_a_signal_from_outside_still_kills_the_process(self):
        command = host.steps("leak thread say_pid wait_for_eof")
        for number in FATAL_SIGNALS:
            with self.subTest(number), host.waiting(command, env=harness.preload_environment()) as (
                process,
                pid,
            ):
                os.kill(pid, number)
                self.assertIn("80 B in 1 block", process.wait().stderr)
                self.assertEqual(process.child.returncode, -number)

    def test_a_signal_kills_a_process_whose_report_nobody_reads(self):
        command = host.steps("leak fill_stderr say_pid wait_for_eof")
        with host.waiting(command, env=harness.preload_environment()) as (process, pid):
            os.kill(pid, signal.SIGTERM)
            self.assert_status(process.wait(), 128 + signal.SIGTERM)

    def test_a_signal_that_the_parent_ignores_stays_ignored(self):
        self.assert_finds_the_leak(
            harness.launch("env", "--ignore-signal=HUP", *host.steps("leak raise_signal=1"))
        )

    def test_exitcode_changes_the_status_only_of_a_process_that_leaked(self):
        self.assert_status(harness.preload(*host.steps("leak"), options="exitcode=9"), 9)
        self.assert_status(harness.preload(*host.steps("keep"), options="exitcode=9"), 0)

    def test_a_forked_child_reports_only_its_own_leak(self):
        result = host.launch("keep leak fork_and_wait leak leak")
        self.assert_leaked(result, 3, 240)
        self.assertEqual(result.report["summary"]["processes"], 2)


class TheReportSurvives(host.TestCase):
    def check(self, surroundings):
        for text in surroundings:
            with self.subTest(text):
                self.require_native(text)
                self.assert_finds_the_leak(host.launch(f"keep leak thread {text}"))

    def test_what_daemons_do_to_their_surroundings(self):
        self.check(SURROUNDINGS)

    @harness.needs_root
    def test_dropped_privileges_and_a_new_network(self):
        self.check(PRIVILEGED_SURROUNDINGS)

    def test_with_the_bare_library(self):
        for text in [
            "change_directory",
            "clear_environment",
            "overwrite_environment",
            "limit_descriptors=20",
        ]:
            with self.subTest(text):
                self.assertIn("80 B in 1 block", harness.preload(*host.steps(f"leak {text}")).stderr)

    def test_a_relative_output_path_means_the_directory_at_the_start(self):
        harness.preload(*host.steps("leak change_directory"), options="output=saved.leaks", cwd=self.folder)
        result = harness.leaksweep("report", "--format", "json", *self.folder.iterdir())
        self.assertEqual(json.loads(result.stdout)["summary"]["leaked_bytes"], 80)

    def test_children_with_an_empty_environment_are_followed(self):
        ways = "execve execv execvp execvpe execl execlp execle execveat fexecve syscall"
        for way in [*ways.split(), "vfork", "posix_spawn", "posix_spawnp", "system", "popen"]:
            with self.subTest(way):
                self.assert_finds_the_leak(host.launch(f"start_bare={way}"))

    def test_env_cannot_drop_or_replace_the_library(self):
        for words in (["-i"], ["-u", "LD_PRELOAD"], ["LD_PRELOAD=libm.so.6"], ["-u", "LEAKSWEEP_CHANNEL"]):
            with self.subTest(words):
                self.assert_finds_the_leak(harness.launch("env", *words, *host.steps("leak")))


class NeverSilent(host.TestCase):
    def assert_not_checked(self, result, outcome, status=harness.NOT_CHECKED):
        self.assert_status(result, status)
        self.assertEqual(host.unchecked(result), [outcome], result.stderr)
        self.assertIn("1 not checked", result.stderr)

    def check_alone_and_as_a_child(self, command, outcome):
        for parent in ([], ["env"], ["sh", "-c", '"$@"; true', "sh"]):
            with self.subTest(parent):
                self.assert_not_checked(harness.launch(*parent, *command), outcome)

    def test_killed_by_itself(self):
        self.assert_not_checked(host.launch("raise_signal=9"), "killed", 128 + signal.SIGKILL)
        result = host.launch("fork_and_wait raise_signal=9")
        self.assert_not_checked(result, "killed")
        self.assertIn("SIGKILL", result.stderr)

    def test_an_exit_that_bypasses_libc(self):
        result = host.launch("leak exit_behind_libc")
        self.assert_not_checked(result, "raw-exit")
        self.assertIn("exited 0 by a system call", result.stderr)

    def test_still_running(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        self.assert_not_checked(host.launch("fork_and_leave wait_for_eof", stdin=reading), "still-running")

    def test_static(self):
        self.check_alone_and_as_a_child(host.steps("leak", "-static"), "static")

    def test_own_malloc(self):
        self.check_alone_and_as_a_child([host.program("own_malloc", "-fno-builtin")], "own-malloc")

    def test_a_program_built_with_a_sanitizer_runs_as_it_would_alone(self):
        for sanitizer in ("address", "thread"):
            command = host.steps("keep verify say=ok", f"-fsanitize={sanitizer}")
            with self.subTest(sanitizer):
                if harness.run(command).status != 0:
                    self.skipTest("the sanitizer does not run on this kernel")
                result = harness.launch("sh", "-c", '"$@" && echo passed', "sh", *command)
                self.assertEqual(result.stdout, "ok\npassed\n", result.stderr)
                self.assert_status(result, harness.NOT_CHECKED)

    @harness.needs_root
    def test_setuid(self):
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("the temporary folder is mounted nosuid")
        program = shutil.copy(host.program("steps"), self.folder)
        os.chown(program, host.NOBODY["user"], 0)
        os.chmod(program, 0o4700)
        self.check_alone_and_as_a_child([program, "leak"], "setuid")

    def test_allow_unchecked_passes_but_still_says_so(self):
        self.assert_not_checked(host.launch("fork_and_wait raise_signal=9", "--allow-unchecked"), "killed", 0)
