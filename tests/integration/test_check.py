"""`leaksweep check` on a running process."""

import http.server
import os
import re
import subprocess
import threading
import time

import harness
from daemons import LOST, Daemon, ask, by_function

NOBODY, STRANGER = 65534, 65533


class Check(harness.TestCase):
    options = ""

    def assert_finds_the_loss(self, daemon, times=1):
        result = ask("check", daemon.current)
        self.assert_status(result, harness.LEAKS_FOUND)
        self.assert_leaked(result, LOST[0] * times, LOST[1] * times)
        self.assertEqual(list(by_function(result.report["leaks"])), ["lose_request"])
        daemon.tell("ping")

    def test_an_idle_process_is_clean_until_it_loses_memory(self):
        with Daemon("grow", options=self.options) as daemon:
            self.assert_status(ask("check", daemon.pid), 0)
            for times in (1, 2):
                daemon.tell("lose")
                self.assert_finds_the_loss(daemon, times)

    def test_a_busy_process_has_no_false_leaks(self):
        with Daemon("lose", "busy", "busy", options=self.options) as daemon:
            for _ in range(10):
                self.assert_finds_the_loss(daemon)

    def test_sleeps_polls_and_long_writes_go_on_undisturbed(self):
        with Daemon("lose", "block", options=self.options) as daemon:
            for _ in range(15):
                self.assert_finds_the_loss(daemon)

    def test_a_forked_child(self):
        with Daemon("fork", "lose", options=self.options) as daemon:
            self.assertNotEqual(daemon.current, daemon.pid)
            self.assert_finds_the_loss(daemon)
            self.assert_status(ask("check", daemon.pid), 0)
            both = ask("check", "--children", daemon.pid)
            self.assertEqual(both.report["summary"]["processes"], 2)
            self.assert_leaked(both, *LOST)
            daemon.tell("ping")

    def test_a_process_that_daemonized(self):
        with Daemon("daemonize", "lose", options=self.options) as daemon:
            self.assertNotEqual(os.getsid(daemon.current), daemon.pid)
            self.assert_finds_the_loss(daemon)

    @harness.needs_root
    def test_a_process_that_dropped_its_privileges(self):
        with Daemon("drop", "block", "lose", options=self.options) as daemon:
            for _ in range(5):
                self.assert_finds_the_loss(daemon)


class CheckWhileFreeing(Check):
    options = "reclaim=free"


class CheckWhileSpilling(Check):
    options = "reclaim=spill"


class Refusals(harness.TestCase):
    def assert_refused(self, result, words):
        self.assert_status(result, harness.OWN_ERROR)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, rf"\A[^\n]*({words})[^\n]*\n\Z")

    def test_a_process_without_the_library_is_not_disturbed(self):
        with Daemon("block", env={}) as daemon:
            for command in ("check", "watch"):
                self.assert_refused(harness.leaksweep(command, daemon.pid), "library|libleaksweep")
            time.sleep(0.05)
            daemon.tell("ping")

    def test_a_process_that_has_ended(self):
        with Daemon() as daemon:
            daemon.child.stdin.close()
            daemon.wait()
        self.assert_refused(harness.leaksweep("check", daemon.pid), str(daemon.pid))

    @harness.needs_root
    def test_only_its_own_user_and_root_may_check_a_process(self):
        prefix = harness.public_prefix()
        command = [prefix / "bin" / "leaksweep", "check"]
        library = {"LD_PRELOAD": prefix / "lib" / "libleaksweep.so"}
        with Daemon("lose", env=library, user=NOBODY, group=NOBODY) as daemon:
            refused = harness.run([*command, daemon.pid], user=STRANGER, group=STRANGER)
            self.assert_refused(refused, "user|root")
            owner = harness.run([*command, daemon.pid], user=NOBODY, group=NOBODY)
            self.assert_status(owner, harness.LEAKS_FOUND)
            self.assert_status(harness.run([*command, daemon.pid]), harness.LEAKS_FOUND)


class SymbolsElsewhere(harness.TestCase):
    """A stripped daemon is checked, and its binary is gone before anyone reads the file."""

    def setUp(self):
        program = harness.compile_program("daemons/daemon.c", "-Wl,--build-id", output=self.folder / "app")
        notes = subprocess.check_output(["readelf", "-n", program], text=True)
        self.build_id = re.search(r"Build ID: (\w+)", notes)[1]
        self.debug = harness.scratch_folder() / "app.debug"
        subprocess.run(["objcopy", "--only-keep-debug", program, self.debug], check=True)
        subprocess.run(["strip", program], check=True)
        self.saved = self.folder / "app.leaks"
        with Daemon("lose", "grow", program=program) as daemon:
            self.stripped = ask("check", "--graph", "-o", self.saved, daemon.pid)
        program.unlink()

    def assert_named(self, *options, **how):
        frame = ask("report", *options, self.saved, **how).report["leaks"][0]["stack"][0]
        self.assertEqual((frame["function"], os.path.basename(frame["file"])), ("lose_request", "daemon.c"))
        holder = ask("why", *options, self.saved, **how).report["processes"][0]["holders"][0]
        self.assertRegex(holder["path"], "^session_cache -> list of 100 from cache_put")

    def test_without_symbols_it_has_offsets(self):
        self.assert_leaked(self.stripped, *LOST)
        self.assertRegex(
            harness.leaksweep("why", self.saved).stdout, r"app\+0x\w+ -> list of 100 from app\+0x"
        )

    def test_a_debug_dir_names_frames_and_globals(self):
        self.assert_named("--debug-dir", self.debug.parent)

    def test_debuginfod_names_frames_and_globals(self):
        files = {f"/buildid/{self.build_id}/debuginfo": self.debug.read_bytes()}

        class Debuginfod(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                body = files.get(self.path, b"")
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        with http.server.HTTPServer(("127.0.0.1", 0), Debuginfod) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                url = f"http://127.0.0.1:{server.server_port}"
                self.assert_named(
                    env={"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": self.folder / "cache"}
                )
            finally:
                server.shutdown()
