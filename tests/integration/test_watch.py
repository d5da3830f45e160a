"""`leaksweep watch`."""

import contextlib
import json
import signal

import harness
from daemons import LOST, Daemon, ask, by_function


class Watch(harness.TestCase):
    @contextlib.contextmanager
    def watching(self, pid, *options):
        with harness.Process([harness.LEAKSWEEP, "watch", "--every=30ms", *options, pid]) as watch:
            self.wait_for_scans(watch, 1)
            yield watch

    def wait_for_scans(self, watch, more):
        def scans():
            return watch.output("stderr").count(" reachable")

        wanted = scans() + more
        harness.wait_until(lambda: scans() >= wanted or watch.ended(), "more scans")

    def interrupt(self, watch):
        watch.child.send_signal(signal.SIGINT)
        return watch.wait()

    def test_lost_is_told_from_growing(self):
        text, saved = self.folder / "watch.txt", self.folder / "last.leaks"
        with Daemon("warm", "drip") as daemon:
            result = ask("watch", "--every=100ms", "--for=1s", "--report", text, "-o", saved, daemon.pid)
        self.assert_status(result, harness.LEAKS_FOUND)
        rising = by_function(result.report["rising"])
        kinds = {name: rise["kind"] for name, rise in rising.items()}
        self.assertEqual(kinds, {"lose_request": "lost", "cache_put": "reachable", "make_key": "reachable"})

        lost = rising["lose_request"]
        seconds, sizes = lost["series"][0]["seconds"], lost["series"][0]["bytes"]
        self.assertAlmostEqual(lost["bytes_per_second"] * seconds[-1] / (sizes[-1] - sizes[0]), 1, places=2)
        self.assertAlmostEqual(lost["bytes_per_second"] / lost["blocks_per_second"], 100, places=0)
        self.assertRegex(text.read_text(), rf"(?m)^LOST {lost['id']} .*\n  > lose_request ")
        self.assertRegex(text.read_text(), r"held by session_cache -> list of [\d,]+ from cache_put\n")
        self.assertEqual([leak["id"] for leak in ask("report", saved).report["leaks"]], [lost["id"]])

    def test_a_warm_up_is_not_accused_and_ctrl_c_gives_the_summary(self):
        with Daemon() as daemon, self.watching(daemon.pid, "--all") as watch:
            for _ in range(4):
                daemon.tell("grow", "lose")
                self.wait_for_scans(watch, 1)
            self.wait_for_scans(watch, 2 + 2 * watch.output("stderr").count("\n"))
            result = self.interrupt(watch)
            daemon.tell("ping")
        self.assert_status(result, 0)
        self.assertRegex(result.stdout, r"leaksweep: nothing keeps rising; 2 sites rose .* 400 blocks lost")
        self.assertRegex(result.stdout, r"^SETTLED \w+  rose to 25.0 KiB in 400 blocks\n  > cache_put")

    def test_a_saw_is_not_accused(self):
        with Daemon() as daemon, self.watching(daemon.pid) as watch:
            for word in ["grow", "grow", "grow", "trim"] * 2 + ["grow"] * 3:
                daemon.tell(word)
                self.wait_for_scans(watch, 2)
            self.assert_status(self.interrupt(watch), 0)

    def test_the_end_of_the_process_gives_the_summary(self):
        with Daemon("drip") as daemon, self.watching(daemon.pid) as watch:
            self.wait_for_scans(watch, 5)
            daemon.child.kill()
            result = watch.wait()
        self.assert_status(result, harness.LEAKS_FOUND)
        self.assertRegex(result.stdout, r"(?s)^LOST .*; the process ended\n$")

    def test_too_few_scans_are_no_clean_verdict(self):
        with Daemon() as daemon, self.watching(daemon.pid, "--every=1h") as watch:
            result = self.interrupt(watch)
        self.assert_status(result, harness.NOT_CHECKED)
        self.assertIn("no verdict", result.stdout)

    def test_a_short_watch_scans_often_enough_for_a_verdict(self):
        with Daemon("grow") as daemon:
            self.assert_status(ask("watch", "--for=2s", daemon.pid), 0)

    def test_a_child_is_watched_with_its_parent(self):
        with Daemon("fork", "drip") as daemon:
            result = ask("watch", "--children", "--every=100ms", "--for=1s", daemon.pid)
        self.assertEqual([track["pid"] for track in result.report["processes"]], [daemon.pid, daemon.current])
        series = by_function(result.report["rising"])["lose_request"]["series"]
        self.assertEqual([line["pid"] for line in series], [daemon.current])

    def test_a_suppressed_leak_is_not_accused(self):
        rules = self.write("rules", "leak:lose_request\n")
        with Daemon("drip") as daemon:
            result = ask("watch", "--suppressions", rules, "--every=100ms", "--for=1s", daemon.pid)
        self.assertEqual({rise["kind"] for rise in result.report["rising"]}, {"reachable"})

    def test_memory_that_is_reclaimed_still_counts_as_lost(self):
        with Daemon("drip", options="reclaim=free:cycle-every-ms=20") as daemon:
            result = ask("watch", "--every=100ms", "--for=1s", daemon.pid)
        self.assertEqual(by_function(result.report["rising"])["lose_request"]["kind"], "lost")

    def test_a_long_watch_keeps_evenly_spread_samples(self):
        with Daemon("lose") as daemon, self.watching(daemon.pid, "--every=1ms", "--format=json") as watch:
            self.wait_for_scans(watch, 300)
            daemon.tell("lose")
            self.wait_for_scans(watch, 2)
            report = json.loads(self.interrupt(watch).stdout)
        series = report["rising"][0]["series"][0]
        self.assertTrue(128 <= len(series["seconds"]) <= 256 < report["summary"]["scans"])
        self.assertEqual(series["seconds"], sorted(series["seconds"]))
        self.assertEqual((series["seconds"][0], series["seconds"][-1]), (0, report["summary"]["seconds"]))
        self.assertEqual((series["bytes"][0], series["bytes"][-1]), (LOST[1], 2 * LOST[1]))
