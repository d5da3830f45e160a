"""Real kernels, by way of scripts/on-system. LEAKSWEEP_PACKAGE names a tarball from scripts/package."""

import functools
import os
import re
import shlex
import subprocess
import unittest

import harness
from host import MIB

PACKAGE = os.environ.get("LEAKSWEEP_PACKAGE")
PROGRAMS = ["daemons/tenant.c", "daemons/old_container.c", "example.c", "cases/gc_sleep_nanosleep.c"]


def on_system(name, folder, *command):
    words = [harness.ROOT / "scripts" / "on-system", name, "run", "--share", harness.PROGRAMS, *command]
    return harness.run(words, env=os.environ, cwd=folder, timeout=10 * harness.TIMEOUT)


@functools.cache
def workbench():
    """A folder with the package, and with the programs as Debian 11 builds them."""
    folder = harness.scratch_folder()
    subprocess.run(["tar", "-C", folder, "--strip-components=1", "-xf", PACKAGE], check=True)
    for source in (harness.PROGRAMS / name for name in PROGRAMS):
        command = harness.compiler_command(source, "-lrt", "-pthread", compiler="gcc", output=source.stem)
        result = on_system("debian-11", folder, *command)
        assert result.status == 0, result.stderr
    return folder


@harness.slow
@harness.needs_root
@unittest.skipUnless(PACKAGE, "needs LEAKSWEEP_PACKAGE")
class TestCase(harness.TestCase):
    system = None

    def shell(self, script):
        preload = f"LD_PRELOAD={shlex.quote(str(workbench() / 'lib' / 'libleaksweep.so'))}"
        return on_system(self.system, workbench(), "sh", "-ec", f"preload={preload}\n{script}")

    def numbers(self, script):
        result = self.shell(script)
        self.assert_status(result, 0)
        return [int(word) for word in result.stdout.split()]


class Linux510(TestCase):
    system = "linux-5.10"
    LIMITED = """
        mkdir /sys/fs/cgroup/tenant; echo 256M >/sys/fs/cgroup/tenant/memory.max
        echo $$ >/sys/fs/cgroup/tenant/cgroup.procs\n"""

    def survive(self, setup):
        """Leaks more than the limit, which natively is fatal."""
        script = self.LIMITED + setup + """
            leak='./tenant garbage garbage garbage garbage peak'
            $leak || echo $?
            for strategy in free spill; do env $preload LEAKSWEEP_OPTIONS=reclaim=$strategy:output=/dev/null $leak; done"""
        native_status, *peaks = self.numbers(script)
        self.assertEqual((native_status, len(peaks)), (137, 2))

    def test_sparse_buffers_when_huge_pages_are_always_on(self):
        native, ours = self.numbers("""
            echo always >/sys/kernel/mm/transparent_hugepage/enabled
            ./tenant sparse peak; env $preload ./tenant sparse peak""")
        self.assertLess(ours, 2 * native + 8 * MIB)

    def test_a_leak_survives_a_memory_limit(self):
        self.survive("")

    def test_files_in_memory_are_no_headroom(self):
        self.survive("head -c 228M /dev/zero >/dev/shm/ballast")

    def test_kernel_memory_is_no_headroom(self):
        self.survive("./tenant fill_pipes")

    def test_spill_in_an_old_container(self):
        result = self.shell("""
            ./old_container 1 bin/leaksweep run --reclaim --spill-dir=/var/tmp -- ./tenant garbage garbage peak
            ls -A /var/tmp >&2""")
        self.assert_status(result, 0)
        self.assertLess(int(result.stdout), 150 * MIB)
        self.assertNotIn(".leaksweep-", result.stderr)


class GVisor(TestCase):
    system = "gvisor"

    def test_a_clean_program_is_clean(self):
        self.assert_status(self.shell("bin/leaksweep run -- /bin/true"), 0)

    def test_the_example_leaks_what_it_does_here(self):
        here = harness.leaksweep("run", "--", workbench() / "example")
        there = self.shell("bin/leaksweep run -- ./example 2>&1 | cat")
        totals = re.compile(r"^LEAK .* blocks?", re.MULTILINE)
        self.assertEqual(totals.findall(there.stdout), totals.findall(here.stderr))
        self.assertTrue(totals.findall(here.stderr))

    def test_nothing_live_is_freed(self):
        for place in ("epoll", "timer", "uninherited"):
            with self.subTest(place):
                options = "LEAKSWEEP_OPTIONS=reclaim=free:poison:output=/dev/null"
                self.assert_status(self.shell(f"env $preload {options} ./tenant {place} garbage garbage verify"), 0)

    def test_one_thread_is_reclaimed(self):
        [peak] = self.numbers("env $preload LEAKSWEEP_OPTIONS=reclaim=free:output=/dev/null ./tenant garbage garbage peak")
        self.assertLess(peak, 150 * MIB)

    def test_threads_are_not_paused(self):
        result = self.shell("env $preload LEAKSWEEP_OPTIONS=reclaim=free:output=/dev/null ./gc_sleep_nanosleep 2>&1 | cat")
        self.assertEqual(
            result.stdout.splitlines()[:2],
            ["leaksweep: nothing is reclaimed: this kernel cannot pause threads without harm", "ok"],
        )

    def test_a_sparse_mapping_is_a_gap_and_stays_sparse(self):
        options = "LEAKSWEEP_OPTIONS=reclaim=free:poison:output=/dev/null"
        [peak] = self.numbers(f"env $preload {options} ./tenant sparse_mapping garbage verify peak")
        self.assertLess(peak, 300 * MIB)
