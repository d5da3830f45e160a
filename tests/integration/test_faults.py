"""When the system fails us, the program carries on, and the verdict says what was not checked."""

import errno
import os
import re
import signal
import subprocess
from pathlib import Path

import harness
import host

# Without these no process can end, or return from a signal handler.
INDISPENSABLE = {"exit", "exit_group", "rt_sigreturn", "restart_syscall"}
# The program's own exit() and threads use these too, and glibc aborts if they fail.
GLIBC_NEEDS = {"futex"}
ERRORS = {"mmap": errno.ENOMEM, "mremap": errno.ENOMEM, "clone": errno.EAGAIN, "pwrite64": errno.ENOSPC}
NO_SUCH_CALL = 9999


@harness.needs("strace")
class EachSystemCallFails(host.TestCase):
    """strace lists the calls that the library makes, and a seccomp filter then refuses one at a time."""

    def denials(self, text, options):
        trace = self.folder / "trace"
        command = host.steps(text.format(f"deny={NO_SUCH_CALL},0"))
        harness.launch("strace", "-f", "-n", "-o", trace, *command, options=options)
        after_the_filter = trace.read_text().partition("] seccomp(")[2]
        calls = dict(re.findall(r"\[ *(\d+)\] (\w+)\(", after_the_filter))
        self.assertGreater(len(calls), 5)
        for number, name in sorted(calls.items()):
            if name not in INDISPENSABLE | GLIBC_NEEDS:
                yield name, text.format(f"deny={number},{ERRORS.get(name, errno.EPERM)}")

    def test_at_exit_the_verdict_is_right_or_admits_its_gap(self):
        for name, text in self.denials("keep leak thread {}", []):
            with self.subTest(name):
                result = host.launch(text)
                self.assertEqual(result.report["command_status"], 0, result.stderr)
                self.assertIn(result.status, (harness.LEAKS_FOUND, harness.NOT_CHECKED), result.stderr)
                [process] = result.report["processes"]
                if process["checked"] and not process["gaps"]:
                    self.assert_finds_the_leak(result)

    def test_the_bare_library_keeps_the_status(self):
        for name, text in self.denials("keep leak thread {} call_exit=7", []):
            with self.subTest(name):
                self.assert_status(harness.preload(*host.steps(text)), 7)

    def check_reclaiming(self, strategy, hide):
        options = [f"--reclaim={strategy}", "--poison", "--cycle-every-ms=1"]
        for name, text in self.denials(f"keep {hide} thread {{}} garbage=48 verify", options):
            with self.subTest(name):
                self.assert_status(host.launch(text, *options), 0)

    def test_no_live_block_is_freed(self):
        self.check_reclaiming("free", "")

    def test_no_spilled_block_is_lost(self):
        self.check_reclaiming("spill", "hide")


class TheLauncherDies(host.TestCase):
    def test_the_command_runs_on_and_the_old_files_stay_whole(self):
        saved, baseline = self.folder / "saved.leaks", self.folder / "baseline"
        options = ["-o", saved, "--baseline", baseline, "--update-baseline"]
        self.assert_status(host.launch("leak", *options), 0)
        before = saved.read_bytes(), baseline.read_bytes()

        command = host.steps("leak say_pid wait_for_eof fork_often=20 say=done")
        environment = {"TMPDIR": harness.scratch_folder()}
        with host.waiting([harness.LEAKSWEEP, "run", *options, *command], env=environment) as (launcher, pid):
            os.kill(launcher.pid, signal.SIGKILL)
            harness.wait_until(launcher.ended, "the launcher's death")
            launcher.child.stdin.close()
            harness.wait_until(lambda: "done" in launcher.output(), "the command's last words")
            harness.wait_until(lambda: has_ended(pid), "the command's end")
        self.assertEqual((saved.read_bytes(), baseline.read_bytes()), before)
        self.assertEqual(sorted(self.folder.iterdir()), [baseline, saved])


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


@harness.needs_root
class BadDisk(host.TestCase):
    def on_disk(self, spoil, command):
        """Runs the command in a small file system that holds only `old`. Prints what it holds afterwards."""
        if subprocess.run(["unshare", "--mount", "true"], stderr=subprocess.DEVNULL).returncode:
            self.skipTest("needs a mount namespace")
        script = f"""
            mount -t tmpfs -o size=16k none "$0" && cd "$0" && echo as-it-was >old && {spoil}
            "$@"; status=$?
            rm -f filler; ls -A; cat old; exit $status"""
        return harness.run(["unshare", "--mount", "sh", "-c", script, self.folder, *command])

    def each_bad_disk(self, command):
        for spoil in ("cat /dev/zero >filler 2>/dev/null", 'mount -o remount,ro "$0"'):
            yield self.on_disk(spoil, command)

    def test_a_file_that_cannot_be_saved_is_an_error_and_replaces_nothing(self):
        for options in (["-o", "old"], ["--report", "new.json"], ["--update-baseline", "--baseline", "new"]):
            for result in self.each_bad_disk([harness.LEAKSWEEP, "run", *options, *host.steps("leak")]):
                with self.subTest(options):
                    self.assert_status(result, harness.OWN_ERROR)
                    self.assertRegex(result.stderr, "No space left|Read-only")
                    self.assertEqual(result.stdout, "old\nas-it-was\n")

    def test_the_bare_library_says_so_and_keeps_the_status(self):
        settings = [f"LD_PRELOAD={harness.LIBRARY}", "LEAKSWEEP_OPTIONS=output=old"]
        for result in self.each_bad_disk(["env", *settings, *host.steps("leak call_exit=7")]):
            self.assert_status(result, 7)
            self.assertIn("cannot write", result.stderr)
            self.assertEqual(result.stdout, "old\nas-it-was\n")

    def test_a_full_temporary_folder_does_not_cost_the_verdict(self):
        command = ["env", f"TMPDIR={self.folder}", harness.LEAKSWEEP, "run", *host.steps("leak")]
        for result in self.each_bad_disk(command):
            self.assert_status(result, harness.LEAKS_FOUND)
