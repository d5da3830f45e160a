"""Reclaiming loses nothing, whatever happens to a cycle, and says once why it cannot go on."""

import contextlib
import errno
import json
import os
import select
import signal
import subprocess
from pathlib import Path

import harness
import host
import servers
from host import MIB

FORCED = ["--cycle-every-ms=2", "--poison"]
SYS_CLONE = 56
SEED = int(os.environ.get("LEAKSWEEP_SEED", 1))


def kill_snapshots(pid):
    """Kills the program's children, which can only be the library's. Returns how many were alive."""
    killed = 0
    with contextlib.suppress(OSError):
        for child in servers.children_of(pid):
            with os.fdopen(os.pidfd_open(child)) as handle:
                if child in servers.children_of(pid) and not select.select([handle], [], [], 0)[0]:
                    signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
                    killed += 1
    return killed


def spill_files(pid, folder):
    """The mappings of files in the folder, as (name in map_files, bytes)."""
    lines = [line for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if str(folder) in line]
    ranges = [line.split()[0] for line in lines]
    return [(name, int(name.split("-")[1], 16) - int(name.split("-")[0], 16)) for name in ranges]


class Interruptions(host.TestCase):
    def assert_all_accounted_for(self, result, mib):
        """A stale word in a register or a frame may keep a block or two."""
        self.assert_status(result, 0)
        self.assertAlmostEqual(result.leaked[1] + host.reclaimed_bytes(result), mib * MIB, delta=1024)

    def test_each_lost_byte_is_reported_or_reclaimed_under_its_site(self):
        for strategy in host.STRATEGIES:
            with self.subTest(strategy):
                result = host.launch("keep garbage=200 verify", f"--reclaim={strategy}", "--stats")
                self.assert_all_accounted_for(result, 200)
                [site] = result.report["reclaimed"]
                self.assertEqual(harness.functions(site)[0], "garbage")
                self.assertGreater(site["bytes"], 100 * MIB)
                self.assertGreater(result.report["processes"][0]["stats"]["cycles"], 1)

    @harness.needs_root
    def test_cycles_come_sooner_near_a_cgroups_limit(self):
        """The limit is made up, in a mount namespace, for both versions of cgroups."""
        pretend = """mount -t tmpfs none /sys/fs/cgroup || exit 77; cd /sys/fs/cgroup; mkdir memory
            echo $0 | tee memory.max >memory/memory.limit_in_bytes; exec "$@" """
        cycles = []
        for limit in ("max", 24 * MIB):
            launcher = ["unshare", "--mount", "sh", "-c", pretend, limit, harness.LEAKSWEEP]
            command = host.steps("keep garbage=200 verify")
            result = harness.launch(*command, options=["--reclaim=free", "--stats"], launcher=launcher)
            if result.report is None:
                self.skipTest("needs a mount namespace")
            self.assert_all_accounted_for(result, 200)
            cycles.append(result.report["processes"][0]["stats"]["cycles"])
        self.assertGreater(cycles[1], 2 * cycles[0])

    def test_killing_the_snapshots(self):
        report = self.folder / "report.json"
        command = host.steps("keep thread say_pid garbage_until_eof=600 garbage=100 verify")
        for strategy in host.STRATEGIES:
            launcher = [harness.LEAKSWEEP, "run", f"--reclaim={strategy}", *FORCED, "--report", report]
            with self.subTest(strategy), host.waiting([*launcher, *command]) as (process, pid):
                killed = 0
                while killed < 10 and "lost" not in process.output() and not process.ended():
                    killed += kill_snapshots(pid)
                result = host.resume(process)
                result.report = json.loads(report.read_text())
                self.assert_all_accounted_for(result, int(result.stdout.split()[-1]) + 100)
                self.assertGreater(killed, 0)
                self.assertGreater(host.reclaimed_bytes(result), 50 * MIB)

    def test_without_clone_it_marks_in_place(self):
        for strategy in host.STRATEGIES:
            with self.subTest(strategy):
                text = f"keep thread deny={SYS_CLONE},{errno.EAGAIN} garbage=300 verify"
                result = host.launch(text, f"--reclaim={strategy}", "--poison")
                self.assert_all_accounted_for(result, 300)
                self.assertLess(result.peak_bytes, 150 * MIB)

    def test_forking_in_mid_cycle(self):
        for strategy in host.STRATEGIES:
            with self.subTest(strategy):
                result = host.launch(
                    "keep garbage_thread=0 fork_often=30 verify", f"--reclaim={strategy}", *FORCED
                )
                self.assert_status(result, 0)
                self.assertEqual((result.report["summary"]["processes"], host.unchecked(result)), (31, []))

    def test_ending_in_mid_cycle(self):
        endings = {"": 0, "call_underscore_exit": 0, "raise_signal=15": 143, "start_bare=execv": 0}
        for strategy in host.STRATEGIES:
            for microseconds in (1000, 7000, 20000, 45000):
                for ending, status in endings.items():
                    with self.subTest(strategy=strategy, after=microseconds, ending=ending):
                        text = f"keep garbage_thread={microseconds} verify leak {ending}"
                        result = host.launch(text, f"--reclaim={strategy}", *FORCED)
                        self.assert_status(result, status)
                        self.assertEqual(host.unchecked(result), [], result.stderr)
                        found = result.report["leaks"] + result.report["reclaimed"]
                        self.assertLessEqual(
                            {harness.functions(site)[0] for site in found}, {"garbage", "make"}
                        )

    @harness.needs_root
    def test_it_goes_on_after_dropping_privileges(self):
        for strategy in host.STRATEGIES:
            with self.subTest(strategy):
                result = host.launch(
                    "keep thread drop_privileges garbage=300 verify", f"--reclaim={strategy}"
                )
                self.assert_all_accounted_for(result, 300)
                self.assertLess(result.peak_bytes, 150 * MIB, result.stderr)


class Declining(host.TestCase):
    def assert_says_once(self, result, words):
        self.assert_status(result, 0)
        self.assertEqual(result.stderr.count(words), 1, result.stderr)

    def test_nothing_is_freed_while_the_kernel_holds_pointers_that_cannot_be_read(self):
        for step in ("use_aio", "use_io_uring"):
            with self.subTest(step):
                self.require_native(step)
                result = host.launch(f"{step} hide garbage=100 verify", "--reclaim=free", *FORCED)
                self.assert_says_once(result, "nothing is reclaimed")
                self.assertEqual(host.reclaimed_bytes(result), 0)

    @harness.needs_root
    def test_no_live_block_is_freed_without_proc(self):
        self.require_native("hide_proc")
        self.assert_status(
            host.launch("keep thread hide_proc garbage=100 verify", "--reclaim=free", *FORCED), 0
        )

    def cannot_spill(self, step, *options):
        self.require_native(step)
        result = host.launch(f"{step} hide garbage=150 verify", "--reclaim", "--poison", "--stats", *options)
        self.assert_says_once(result, "instead of being spilled")
        return result.report["processes"][0]["stats"]["spilled_bytes"]

    def test_the_spill_limit_holds(self):
        self.assertIn(self.cannot_spill("keep", "--spill-limit=20M"), range(10 * MIB, 20 * MIB + 1))

    def test_a_spill_file_that_cannot_be_written(self):
        self.assertEqual(self.cannot_spill("limit_file_size=100000"), 0)

    def test_locked_memory_is_not_spilled(self):
        if os.geteuid() != 0:
            self.skipTest("needs to lock 150 MiB")
        self.assertEqual(self.cannot_spill("lock_memory"), 0)

    def test_a_spill_directory_that_will_not_do(self):
        for folder in (self.folder / "missing", self.write("file", ""), "/proc"):
            with self.subTest(folder):
                options = f"reclaim=spill:poison:spill-dir={folder}"
                result = harness.preload(*host.steps("hide garbage=100 verify"), options=options)
                self.assert_says_once(result, "instead of being spilled")
                self.assertNotIn("blocks reclaimed", result.stderr)


class Spilling(host.TestCase):
    def test_no_byte_is_wrong_when_every_pointer_is_hidden(self):
        for seed in (SEED, SEED + 1):
            with self.subTest(seed=seed):
                result = harness.launch(host.program("hidden_pointers"), seed, options=["--reclaim", *FORCED])
                self.assert_status(result, 0)
                uses_of_spilled_blocks, last = result.stdout.split()
                self.assertEqual(last, "ok")
                self.assertGreater(int(uses_of_spilled_blocks), 0)

    def test_files_have_no_name_and_are_private(self):
        kind = subprocess.check_output(["stat", "-f", "-c", "%T", "/var/tmp"], text=True).strip()
        if kind == "tmpfs":
            self.skipTest("/var/tmp is not on a disk")
        folder = harness.scratch_folder("/var/tmp")
        environment = harness.preload_environment(f"reclaim=spill:spill-dir={folder}")
        command = host.steps("garbage=200 say_pid wait_for_eof")
        with host.waiting(command, env=environment, umask=0) as (_, pid):
            files = spill_files(pid, folder)
            self.assertGreater(sum(size for _, size in files), 100 * MIB)
            self.assertEqual(list(folder.iterdir()), [])
            with contextlib.suppress(PermissionError):  # only root may look
                for name, _ in files:
                    status = os.stat(f"/proc/{pid}/map_files/{name}")
                    self.assertEqual((status.st_nlink, status.st_mode & 0o077), (0, 0))


class Servers(host.TestCase):
    def check(self, kind):
        for options in ("reclaim=free", "reclaim=free:ignore-free", "reclaim=spill:ignore-free"):
            environment = servers.planted_environment(f"{options}:poison:cycle-every-ms=3:stats")
            with self.subTest(options), kind(env=environment) as server:
                with server.load() as load:
                    harness.wait_until(lambda: load.requests >= 5000 or load.failures, "5,000 answers")
                self.assertEqual(load.failures, [])
                result = harness.leaksweep("check", "--children", "--format", "json", server.pid)
                cycles = [process["stats"]["cycles"] for process in json.loads(result.stdout)["processes"]]
                self.assertGreater(max(cycles), 1)
                self.assertNotRegex(server.process.output("stderr"), "alert|leaksweep")

    @harness.needs("nginx")
    def test_nginx_answers_rightly_under_forced_cycles(self):
        self.check(servers.Nginx)

    @harness.needs("memcached")
    def test_memcached_answers_rightly_under_forced_cycles(self):
        self.check(servers.Memcached)
