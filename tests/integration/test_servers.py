"""Real servers are checked under load. LEAKSWEEP_CHECKS sets how many times."""

import fcntl
import json
import os
import shutil
import signal
from pathlib import Path

import harness
import servers
from daemons import ask, by_function

CHECKS = int(os.environ.get("LEAKSWEEP_CHECKS", 10))


def watch_in_step(server, scans):
    """Runs `watch`, with equal work between its scans however busy the machine is.

    It prints a line after each scan. Its stderr is a pipe with room for one line, so it waits for us there.
    """
    reader, writer = os.pipe2(os.O_DIRECT)
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 1)
    command = [harness.LEAKSWEEP, "watch", "--format=json", "--children", "--every=10ms", server.pid]
    with open(reader, "rb", buffering=0) as lines, harness.Process(command, stderr=writer) as watch:
        os.close(writer)
        waiting_in = Path(f"/proc/{watch.pid}/wchan")
        for scan in range(scans):
            harness.wait_until(lambda: "pipe_write" in waiting_in.read_text(), "the next scan")
            for _ in range(20):
                server.answers()
            if scan == scans - 1:
                watch.child.send_signal(signal.SIGINT)
            lines.read(4096)
        lines.readall()
        result = watch.wait()
    result.report = json.loads(result.stdout)
    return result


class ServerTests:
    server = None
    processes = 1

    def test_checks_fail_no_request_and_find_the_planted_leak(self):
        with self.server(env=servers.planted_environment()) as server, server.load() as load:
            for _ in range(CHECKS):
                answered = load.requests
                result = ask("check", "--children", server.pid)
                self.assert_status(result, harness.LEAKS_FOUND)
                self.assertEqual(result.report["summary"]["unchecked"], 0)
                harness.wait_until(lambda: load.requests > answered or load.failures, "more answers")
        self.assertEqual(load.failures, [])
        self.assertEqual(result.report["summary"]["processes"], self.processes)
        leak = by_function(result.report["leaks"])["plant_lose"]
        self.assertEqual(leak["bytes"], 777 * leak["blocks"])
        executable = os.path.realpath(shutil.which(self.server.program, path=harness.ENVIRONMENT["PATH"]))
        self.assertIn(os.path.basename(executable), {frame["module"] for frame in leak["stack"]})

    def test_watch_names_the_planted_leak_and_the_planted_list_with_its_global(self):
        with self.server(env=servers.planted_environment()) as server:
            result = watch_in_step(server, scans=12)
        self.assert_status(result, harness.LEAKS_FOUND)
        rising = by_function(result.report["rising"])
        self.assertEqual({name for name in rising if rising[name]["kind"] == "lost"}, {"plant_lose"})
        self.assertEqual(rising["plant_remember"]["kind"], "reachable")
        self.assertRegex(
            rising["plant_remember"]["path"], r"^planted_sessions -> list of [\d,]+ from plant_remember$"
        )


@harness.needs("nginx")
class Nginx(ServerTests, harness.TestCase):
    server = servers.Nginx
    processes = 3


@harness.needs("memcached")
class Memcached(ServerTests, harness.TestCase):
    server = servers.Memcached


@harness.needs("redis-server")
class Redis(ServerTests, harness.TestCase):
    server = servers.Redis
