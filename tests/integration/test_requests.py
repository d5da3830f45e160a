"""How `leaksweep check` finds its way to a process, and when it declines to."""

import json
import os
import signal
import stat
import subprocess

import harness
from harness import LEAKS_FOUND, LEAKSWEEP, OWN_ERROR, leaksweep

READY = "print('ready', flush=True); import sys; sys.stdin.read()"
AS_IN_A_CONTAINER = ["setpriv", "--bounding-set=-sys_ptrace,-sys_admin,-perfmon"]


class Requests(harness.TestCase):
    def start(self, *command, env=None):
        environment = harness.preload_environment() if env is None else env
        process = harness.Process(command, env=environment, stdin=subprocess.PIPE)
        self.addCleanup(process.__exit__)
        harness.wait_until(process.output, "the process")
        return process

    def waiting_program(self):
        return [harness.compile_program("reports/endings.c"), "leak", "wait"]

    def test_a_saved_scan_is_private(self):
        process = self.start(*self.waiting_program())
        self.assert_status(leaksweep("check", "-o", self.folder / "a.leaks", process.pid), LEAKS_FOUND)
        self.assertEqual(stat.S_IMODE((self.folder / "a.leaks").stat().st_mode), 0o600)

    def test_a_launcher_stands_for_its_command(self):
        launcher = self.start(LEAKSWEEP, "run", *self.waiting_program(), env={"TMPDIR": self.folder})
        self.assert_status(leaksweep("check", launcher.pid), LEAKS_FOUND)

    def test_a_stopped_process(self):
        process = self.start(*self.waiting_program())
        os.kill(process.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        result = leaksweep("check", "--timeout=200ms", process.pid)
        self.assert_status(result, OWN_ERROR)
        self.assertIn("is stopped", result.stderr)

    def test_a_process_that_only_reads_the_librarys_file(self):
        mapping = f"import mmap; f = open('{harness.LIBRARY}'); m = mmap.mmap(f.fileno(), 0, prot=1); "
        process = self.start("python3", "-c", mapping + READY, env={})
        self.assertIn("was not started with the library", leaksweep("check", process.pid).stderr)

    def test_a_child_without_the_library_is_listed(self):
        script = f"env -u LD_PRELOAD python3 -c \"{READY}\"; true"
        result = leaksweep("check", "--children", "--format=json", self.start("sh", "-c", script).pid)
        self.assert_status(result, harness.NOT_CHECKED)
        self.assertEqual([each["outcome"] for each in json.loads(result.stdout)["processes"]], ["scanned", "not-loaded"])

    @harness.needs_root
    def test_other_namespaces(self):
        unshare = ["unshare", "--net", "--pid", "--fork"]
        if harness.run([*unshare, "true"]).status != 0:
            self.skipTest("needs CAP_SYS_ADMIN")
        process = self.start(*unshare, "env", f"LD_PRELOAD={harness.LIBRARY}", *self.waiting_program(), env={})
        inner = harness.run(["ps", "-o", "pid=", "--ppid", process.pid]).stdout
        self.assert_status(leaksweep("check", inner), LEAKS_FOUND)

    @harness.needs_root
    @harness.needs("setpriv")
    def test_root_in_a_container_reaches_unprivileged_workers(self):
        server = f"import os; os.fork() and os.wait(); os.setuid(65534); {READY}"
        master = self.start(*AS_IN_A_CONTAINER, "python3", "-c", server)
        result = harness.run([*AS_IN_A_CONTAINER, LEAKSWEEP, "check", "--children", master.pid])
        self.assertIn("2 processes checked", result.stdout)

    @harness.needs_root
    @harness.needs("setpriv")
    def test_a_process_that_is_closed_to_us_is_asked_only_by_force(self):
        process = self.start("python3", "-c", f"import os; os.setuid(65534); {READY}")
        self.assertIn("--force", harness.run([*AS_IN_A_CONTAINER, LEAKSWEEP, "check", process.pid]).stderr)
        self.assertIn("1 process checked", harness.run([*AS_IN_A_CONTAINER, LEAKSWEEP, "check", "--force", process.pid]).stdout)
