"""`check` and `watch` from outside a container or a chroot, and after a deploy."""

import contextlib
import json
import os
import re
import select
import shutil
import signal
import subprocess
from pathlib import Path

import harness
import host
import servers
from daemons import LOST, Daemon, ask, by_function

SOURCE = harness.PROGRAMS / "daemons" / "daemon.c"
LEAKING_TEXT = "char *volatile request = malloc(100);"
LEAKING_LINE = [line.strip() for line in SOURCE.read_text().splitlines()].index(LEAKING_TEXT) + 1
NAMESPACES = ["unshare", "--mount", "--pid", "--net", "--fork", "--kill-child"]
WITHOUT_PTRACE = ["setpriv", "--bounding-set=-sys_ptrace,-sys_admin,-perfmon,-checkpoint_restore"]
AS_A_SIDECAR = ["setpriv", "--bounding-set=-sys_admin,-perfmon,-checkpoint_restore"]


class TestCase(harness.TestCase):
    def assert_names_the_line(self, result):
        self.assert_status(result, harness.LEAKS_FOUND)
        self.assert_leaked(result, *LOST)
        frame = by_function(result.report["leaks"])["lose_request"]["stack"][0]
        self.assertEqual((Path(frame["file"]).name, frame["line"]), ("daemon.c", LEAKING_LINE))


class Deploys(TestCase):
    def test_a_binary_that_was_replaced_or_deleted(self):
        for flags in ([], ["-Wl,--build-id=none"]):
            program = shutil.copy(harness.compile_program(SOURCE, *flags), self.folder / "service")
            with self.subTest(flags), Daemon("lose", program=program) as daemon:
                os.unlink(program)
                self.assert_names_the_line(ask("check", daemon.pid))
                shutil.copy2(harness.compile_program("example.c", *flags), program)
                self.assert_names_the_line(ask("check", daemon.pid))


@harness.needs_root
@harness.needs("setpriv", "objcopy")
class Containers(TestCase):
    """The root has the service, our library and what those two load. The service's path is unknown outside."""

    def setUp(self):
        if harness.run([*NAMESPACES, "true"]).status != 0:
            self.skipTest("needs CAP_SYS_ADMIN")
        self.root = self.folder / "root"
        self.service = self.add(harness.compile_program(SOURCE), "/service/daemon")
        self.add(harness.LIBRARY, "/opt/leaksweep/lib/libleaksweep.so")
        for path in re.findall(r"/\S+", harness.run(["ldd", harness.LIBRARY]).stdout):
            self.add(path, path)
        (self.root / "proc").mkdir()

    def inside(self, path):
        place = self.root / str(path).lstrip("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    def add(self, file, path):
        return Path(shutil.copy(file, self.inside(path)))

    @contextlib.contextmanager
    def started(self, *words, namespaces=NAMESPACES):
        """Gives the pid as it is outside."""
        self.inside("/etc/ld.so.preload").write_text("/opt/leaksweep/lib/libleaksweep.so\n")
        prefix = [*namespaces, f"--root={self.root}", "--mount-proc"]
        with Daemon(*words, prefix=prefix, program="/service/daemon", env={}) as daemon:
            self.assertEqual(daemon.current, 1)
            yield servers.children_of(daemon.pid)[0]

    def split_off_debug_data(self, path):
        subprocess.run(["objcopy", "--only-keep-debug", self.service, path], check=True)
        subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={path}", self.service], check=True)

    def test_check_names_the_line_also_after_a_deploy(self):
        with self.started("lose") as pid:
            self.assert_names_the_line(ask("check", pid))
            self.service.unlink()
            self.assert_names_the_line(ask("check", pid))

    def test_watch_names_the_function(self):
        with self.started("drip") as pid:
            result = ask("watch", "--every=50ms", "--for=300ms", pid)
        self.assertIn("lose_request", by_function(result.report["rising"]))

    def test_a_sidecar_needs_no_more_than_ptrace(self):
        with self.started("lose", namespaces=[word for word in NAMESPACES if word != "--net"]) as pid:
            self.service.unlink()
            result = harness.run([*AS_A_SIDECAR, harness.LEAKSWEEP, "check", pid])
        self.assertIn(f"daemon.c:{LEAKING_LINE}", result.stdout)

    def test_a_debug_file_is_found_through_the_containers_own_links(self):
        self.split_off_debug_data(self.inside("/store/daemon.debug"))
        self.inside("/service/daemon.debug").symlink_to("/../store/daemon.debug")
        with self.started("lose") as pid:
            self.assert_names_the_line(ask("check", pid))

    def test_no_link_leads_out_and_nothing_hangs(self):
        outside = self.folder / "daemon.debug"
        self.split_off_debug_data(outside)
        link = self.inside("/service/daemon.debug")
        os.mkfifo(self.inside("/fifo"))
        with self.started("lose") as pid:
            for target in (outside, "../../daemon.debug", f"/proc/1/root/../..{outside}", "daemon.debug", "/fifo"):
                with self.subTest(target):
                    link.unlink(missing_ok=True)
                    link.symlink_to(target)
                    result = ask("check", pid)
                    self.assert_leaked(result, *LOST)
                    self.assertNotIn("lose_request", result.stdout)

    def test_source_is_quoted_from_the_container_and_never_from_outside(self):
        with self.started("lose") as pid:
            self.assertNotIn(LEAKING_TEXT, harness.leaksweep("check", pid).stdout)
            self.inside(SOURCE).symlink_to(SOURCE)
            self.assertNotIn(LEAKING_TEXT, harness.leaksweep("check", pid).stdout)
            self.inside(SOURCE).unlink()
            self.add(SOURCE, SOURCE)
            self.assertIn(LEAKING_TEXT, harness.leaksweep("check", pid).stdout)


@harness.needs_root
@harness.needs("setpriv")
class Chroots(TestCase):
    def test_a_daemon_in_an_empty_root_as_another_user(self):
        with Daemon("confine", "drop", "block", "busy", "lose", cwd=self.folder) as daemon:
            for _ in range(3):
                result = ask("check", daemon.pid)
                self.assert_names_the_line(result)
                self.assertIsNone(result.report["processes"][0]["gaps"])
            daemon.tell("ping")

    def test_without_ptrace_it_is_checked_only_while_it_keeps_its_user(self):
        check = [*WITHOUT_PTRACE, harness.LEAKSWEEP, "check", "--force"]
        with Daemon("confine", "lose", prefix=WITHOUT_PTRACE, cwd=self.folder) as daemon:
            self.assertIn(f"daemon.c:{LEAKING_LINE}", harness.run([*check, daemon.pid]).stdout)
            daemon.tell("drop")
            result = harness.run([*check, daemon.pid])
            self.assert_status(result, harness.NOT_CHECKED)
            self.assertIn("CAP_SYS_PTRACE", result.stderr)
            daemon.tell("ping")

    def test_the_user_that_it_dropped_to_cannot_speak_for_proc(self):
        with Daemon("confine", "drop", "lose", cwd=self.folder) as daemon:
            # With the capability, so that only the process's distrust is in the way.
            as_nobody = ["setpriv", "--reuid=65534", "--inh-caps=+sys_ptrace,+dac_override"]
            as_nobody += ["--ambient-caps=+sys_ptrace,+dac_override"]
            self.assert_status(harness.run([*as_nobody, *host.public_launcher(), "check", daemon.pid]), harness.NOT_CHECKED)

    def test_no_cycle_runs_on_what_a_requester_said(self):
        options = "reclaim=free:cycle-every-ms=1"
        with Daemon("confine", "lose", "busy", options=options, cwd=self.folder) as daemon:
            for _ in range(10):
                self.assert_names_the_line(ask("check", daemon.pid))

    def test_at_exit_a_launcher_needs_no_ptrace(self):
        launcher = [*WITHOUT_PTRACE, *host.public_launcher()]
        for between in ("", "fork_and_wait"):
            with self.subTest(between):
                steps = host.steps(f"change_root={self.folder} {between} keep leak thread drop_privileges")
                result = harness.launch(*steps, launcher=launcher)
                self.assertEqual(host.unchecked(result), [], result.stderr)
                self.assert_leaked(result, *host.LEAK)


class HAProxy(servers.Server):
    """A master and a worker, as Debian's service has them. The worker is chrooted, and runs as nobody."""

    program = "haproxy"

    def command(self):
        (self.folder / "jail").mkdir()
        (self.folder / "haproxy.cfg").write_text(
            f"""
            global
                chroot {self.folder}/jail
                uid 65534
                gid 65534
                maxconn 100
            frontend greeter
                mode http
                timeout client 1m
                bind {servers.LOOPBACK}:{self.port}
                http-request return status 204
            """.rstrip(" ")
        )
        return [self.program, "-W", "-db", "-f", self.folder / "haproxy.cfg"]

    def request(self, stream, key):
        stream.write(f"GET /{key} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        stream.flush()
        servers.expect(stream, b"HTTP/1.1 204")
        while stream.readline().strip():
            pass


def first_child(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])


def has_stopped(master):
    """The master ignores the signal until it has run itself anew."""
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(master.fileno(), signal.SIGUSR1)
    return select.select([master], [], [], 0.5)[0]


@harness.needs_root
@harness.needs("haproxy", "setpriv")
class RealChroot(harness.TestCase):
    def test_checks_fail_no_request_and_find_the_planted_leak(self):
        with HAProxy(env=servers.planted_environment()) as server, server.load() as load:
            for _ in range(5):
                result = ask("check", first_child(server.pid))  # the master may be running itself anew
                self.assertEqual(host.unchecked(result), [], result.stderr)
        self.assertEqual(load.failures, [])
        self.assertIn("plant_lose", by_function(result.report["leaks"]))

    def test_the_worker_is_checked_at_exit(self):
        for restriction in ([], WITHOUT_PTRACE):
            report = self.folder / f"{len(restriction)}.json"
            prefix = [*restriction, harness.LEAKSWEEP, "run", "--report", report, "--"]
            with self.subTest(restriction), HAProxy(prefix=prefix) as server:
                master = first_child(server.pid)
                worker = first_child(master)
                with os.fdopen(os.pidfd_open(master)) as handle:
                    harness.wait_until(lambda: has_stopped(handle), "the master's end")
                server.process.wait()
                checked = {each["pid"]: each["checked"] for each in json.loads(report.read_text())["processes"]}
                self.assertTrue(checked[worker])
