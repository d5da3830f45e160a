"""What other kernels and container engines lack, acted out on this one. test_other_kernels.py has real ones."""

import contextlib
import errno
import os
import subprocess
from pathlib import Path

import harness
import host
import servers
from daemons import LOST, Daemon, ask
from host import MIB
from test_reclaim import spill_files


def tenant(text):
    return [harness.compile_program("daemons/tenant.c", "-lrt"), *text.split()]


def old_container(error):
    return [harness.compile_program("daemons/old_container.c"), error]


def files_of_a_snapshot(pid):
    """What one has open, once it has named itself. None if it ends first."""
    with contextlib.suppress(OSError):
        for child in servers.children_of(pid):
            if Path(f"/proc/{child}/comm").read_text() == "leaksweep-scan\n":
                return [os.readlink(link) for link in Path(f"/proc/{child}/fd").iterdir()]
    return None


class OldContainer(host.TestCase):
    def test_check_is_answered(self):
        for error in (errno.EPERM, errno.ENOSYS):
            with self.subTest(error), Daemon("block", "lose", prefix=old_container(error)) as daemon:
                for _ in range(3):
                    self.assert_leaked(ask("check", daemon.pid), *LOST)
                daemon.tell("ping")

    def test_a_snapshot_holds_none_of_the_programs_files(self):
        command = [*old_container(errno.EPERM), *host.steps("keep say_pid garbage_until_eof=100000")]
        environment = harness.preload_environment("reclaim=free:cycle-every-ms=1")
        with host.waiting(command, env=environment) as (_, pid):
            files = harness.wait_until(lambda: files_of_a_snapshot(pid), "a snapshot at work")
        self.assertEqual([file for file in files if not file.startswith("/proc/")], [])

    def test_spill_files_are_private_and_have_no_name(self):
        if subprocess.check_output(["stat", "-f", "-c", "%T", "/var/tmp"], text=True).strip() == "tmpfs":
            self.skipTest("/var/tmp is not on a disk")
        folder = harness.scratch_folder("/var/tmp")
        environment = harness.preload_environment(f"reclaim=spill:spill-dir={folder}")
        command = [*old_container(errno.EPERM), *host.steps("hide garbage=200 say_pid wait_for_eof verify")]
        with host.waiting(command, env=environment, umask=0) as (process, pid):
            files = spill_files(pid, folder)
            self.assertGreater(sum(size for _, size in files), 100 * MIB)
            for name, _ in files if os.access(f"/proc/{pid}/map_files/{files[0][0]}", os.R_OK) else []:
                status = os.stat(f"/proc/{pid}/map_files/{name}")
                self.assertEqual((status.st_nlink, status.st_mode & 0o077), (0, 0))
            self.assert_status(host.resume(process), 0)
        self.assertEqual(list(folder.iterdir()), [])


class HugePages(host.TestCase):
    def test_sparse_buffers_refuse_them(self):
        if not Path("/sys/kernel/mm/transparent_hugepage").exists():
            self.skipTest("needs a kernel with huge pages")
        with host.waiting(tenant("sparse wait"), env=harness.preload_environment()) as (_, pid):
            refusing = 0
            for line in Path(f"/proc/{pid}/smaps").read_text().splitlines():
                if line.startswith("Size:"):
                    size = int(line.split()[1]) * 1024
                if line.startswith("VmFlags:") and "nh" in line.split():
                    refusing += size
        self.assertGreater(refusing, 250 * MIB)


# As gVisor's: no timers, no page map, nothing of epoll sets, of signals, or of what a child does not inherit.
SILENT_PROC = """
    mount -t proc proc "$0" && mount -t tmpfs none /proc || exit 77
    task=/proc/$$/task/$$
    mkdir -p $task/fdinfo && ln -s $$ /proc/self && ln -s $task /proc/thread-self
    for name in maps exe fd stat; do ln -s "$0/thread-self/$name" $task; done
    ln -s "$0/$$/maps" "$0/$$/stat" /proc/$$
    grep -v ^Sig "$0/$$/status" | tee /proc/$$/status >$task/status
    : >$task/smaps
    for fd in $(seq 0 20); do echo "flags: 02" >$task/fdinfo/$fd; done
    exec env "$@" """


@harness.needs_root
class SilentProc(host.TestCase):
    def setUp(self):
        self.prefix = ["unshare", "--mount", "sh", "-c", SILENT_PROC, self.folder]
        if harness.run([*self.prefix, "true"]).status != 0:
            self.skipTest("needs a mount namespace")

    def collect(self, text):
        settings = [f"LD_PRELOAD={harness.LIBRARY}", "LEAKSWEEP_OPTIONS=reclaim=free:poison"]
        result = harness.run([*self.prefix, *settings, *tenant(text)])
        self.assert_status(result, 0)
        return result

    def test_what_only_the_kernel_holds_is_not_freed(self):
        for place in ("epoll", "timer"):
            with self.subTest(place):
                result = self.collect(f"{place} garbage garbage verify")
                self.assertIn("nothing is reclaimed for now: epoll sets, timers", result.stderr)

    def test_memory_that_a_snapshot_lacks_is_scanned_in_place(self):
        result = self.collect("uninherited garbage garbage garbage verify peak")
        self.assertLess(int(result.stdout), 150 * MIB)

    def test_check_asks_only_by_force(self):
        prefix = [*self.prefix, f"LD_PRELOAD={harness.LIBRARY}"]
        with Daemon("lose", prefix=prefix, env={}) as daemon:
            check = ["nsenter", "--mount", "--target", daemon.pid, harness.LEAKSWEEP, "check", daemon.pid]
            self.assertIn("this kernel does not show", harness.run(check).stderr)
            self.assert_status(harness.run([*check, "--force"]), harness.LEAKS_FOUND)


class HonestProc(host.TestCase):
    def test_an_empty_epoll_set_is_no_gap(self):
        result = harness.launch(*tenant("empty_epoll garbage"), options=["--reclaim=free"])
        self.assertGreater(host.reclaimed_bytes(result), 0)
        self.assertIsNone(result.report["processes"][0]["gaps"])
