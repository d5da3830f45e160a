"""A process that crashes, or that another of the run kills outright, is checked first."""

import os
import resource
import shlex
import signal

import harness
import host

CRASHES = ["fault", "abort", "assert", "trap", "null_call", "past_file", "stack", "thread", "quit"]


def crashes(how):
    return [host.program("crashes"), how]


class Crashes(host.TestCase):
    def test_the_leak_is_found_and_the_status_is_the_native_one(self):
        for how in CRASHES:
            with self.subTest(how):
                native = harness.run(crashes(how)).status
                self.assertGreater(native, 128)
                self.assert_finds_the_leak(harness.launch(*crashes(how)), native)
                bare = harness.preload(*crashes(how))
                self.assert_status(bare, native)
                self.assertIn("80 B in 1 block", bare.stderr)

    def test_a_clean_child_that_crashes_does_not_fail_the_run(self):
        self.assert_status(host.launch("keep fork_and_wait crash"), 0)

    def test_a_thread_that_exits_after_the_crash_does_not_change_the_status(self):
        # On a busy machine the thread may also exit just before the crash.
        statuses = {harness.launch(*crashes("beside_exit")).status for _ in range(3)}
        self.assertIn(128 + signal.SIGSEGV, statuses)

    def test_a_damaged_heap_is_listed(self):
        result = harness.launch(*crashes("overrun"))
        self.assert_status(result, 128 + signal.SIGABRT)
        self.assertEqual(host.unchecked(result), ["damaged-heap"])

    def test_a_crash_inside_the_allocator_is_listed(self):
        result = harness.launch(*crashes("in_malloc"))
        self.assert_status(result, 128 + signal.SIGSEGV)
        self.assertEqual(host.unchecked(result), ["in-allocator"])

    @harness.needs("gdb")
    def test_the_core_file_shows_the_crash_and_not_the_library(self):
        def allow_cores():
            resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

        harness.launch(*crashes("fault"), cwd=self.folder, preexec_fn=allow_cores)
        cores = list(self.folder.glob("core*"))
        if not cores:
            self.skipTest("this machine does not write core files to the working directory")
        questions = ["-ex", "frame", "-ex", "print $_siginfo.si_code"]
        shown = harness.run(["gdb", "-nx", "-batch", *questions, host.program("crashes"), cores[0]]).stdout
        self.assertRegex(shown, r"#0 .*write_to_nowhere")
        self.assertIn("$1 = 2", shown)  # SEGV_ACCERR


class Kills(host.TestCase):
    def script(self, text, steps="leak thread say_pid wait_for_eof", *flags):
        """SERVER does the steps, on an input that never ends. READY waits for its pid."""
        os.mkfifo(output := self.folder / "output")
        os.mkfifo(silence := self.folder / "silence")
        server = shlex.join(map(str, host.steps(steps, *flags)))
        prologue = f"exec 3<>{output} 4<>{silence}; "
        return ["sh", "-c", prologue + text.replace("READY", "read pid <&3").replace("SERVER", f"{server} <&4 >&3")]

    def test_a_server_that_a_script_kills(self):
        result = harness.launch(*self.script("SERVER & READY; kill -9 $pid; wait $pid; echo $?"))
        self.assert_finds_the_leak(result)
        self.assertEqual(result.stdout, "137\n")

    def test_a_clean_one_passes_even_if_it_has_barely_started(self):
        text = "for i in 1 2 3 4 5 6 7 8 9 10; do SERVER & kill -9 $!; done; wait"
        self.assert_status(harness.launch(*self.script(text, "keep wait_for_eof")), 0)

    def test_a_whole_group_with_the_killer_in_it(self):
        text = "setsid -w sh -c 'SERVER & READY; kill -9 0' 2>/dev/null; true"
        self.assert_finds_the_leak(harness.launch(*self.script(text)))

    def test_in_a_pid_namespace(self):
        unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
        if harness.run([*unshare, "true"]).status != 0:
            self.skipTest("needs user namespaces")
        command = self.script("SERVER & READY; kill -9 $pid; wait")
        self.assert_finds_the_leak(harness.launch(*unshare, *command, options=["--only", host.program("steps")]))

    def test_one_that_is_stopped_is_listed(self):
        text = "SERVER & READY; kill -STOP $pid; until grep -q stopped /proc/$pid/status; do :; done; kill -9 $pid; wait"
        result = harness.launch(*self.script(text), options=["--only", host.program("steps")])
        self.assertEqual(host.unchecked(result).count("killed"), 1)
        self.assertIn("killed by SIGKILL", result.stderr)

    def test_one_without_the_library_gets_no_other_signal(self):
        result = harness.launch(*self.script("SERVER & READY; kill -9 $pid; wait $pid; echo $?", "say_pid wait_for_eof", "-static"))
        self.assertEqual((result.stdout, host.unchecked(result)), ("137\n", ["static"]))
