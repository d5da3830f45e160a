"""The HTML page, pprof profiles and folded stacks."""

import re

import harness
from browser import Browser
from daemons import Daemon

HOSTILE = "</script><img src=x>\"'&amp;<!--@DATA@"


class Pictures(harness.TestCase):
    def report(self, extension, leaks, *arguments, options=()):
        path = self.folder / f"report.{extension}"
        program = harness.compile_program("daemons/many_stacks.c", "-O0")
        self.result = harness.launch(program, leaks, *arguments, options=["--report", path, *options])
        return path


@harness.needs("chromium", "chromedriver")
class Page(Pictures):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.browser.start()

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(self.browser.evaluate("performance.getEntriesByType('resource')"), [])

    def text(self, selector):
        return self.browser.texts(selector)[0]

    def test_a_clean_run_shows_its_reachable_memory(self):
        self.browser.open(self.report("html", 0))
        self.assertEqual(self.text("h1"), "No leaks")
        self.assertIn("remember_item", self.browser.texts("#flame-graph button"))

    def test_a_run_that_was_not_checked_does_not_look_clean(self):
        page = self.folder / "killed.html"
        harness.launch("sh", "-c", "kill -KILL $$", options=["--report", page])
        self.browser.open(page)
        self.assertEqual(self.text("h1"), "1 process not checked; the command exited 137")
        self.assertIn("KILL", self.text("#note-list"))

    def test_it_tells_of_the_baseline(self):
        options = ["--baseline", self.folder / "baseline"]
        self.browser.open(self.report("html", 3, options=[*options, "--update-baseline"]))
        self.assertRegex(self.text("h1"), "^3 new leaks, .*; the baseline was updated$")
        self.assertIn("now lists 3 leaks", self.text("#note-list"))
        self.assertEqual(self.browser.evaluate("document.getElementById('verdict').className"), "warning")

    def test_leaks_have_their_ids_stacks_and_source_lines(self):
        self.browser.open(self.report("html", 3))
        self.assertRegex(self.text("h1"), "^3 new leaks")
        ids = [leak["id"] for leak in self.result.report["leaks"]]
        self.assertEqual(self.browser.texts("#stack-list summary code"), ids)
        self.assertRegex(
            self.text("#stack-list .stack"), r"^read_config.*many_stacks.c:\d+STAGE\(read_config\)main"
        )

    def test_thousands_of_leaks_are_paged_and_searched(self):
        self.browser.open(self.report("html", 5000))
        self.assertEqual(len(self.browser.texts("#stack-list summary")), 15)
        self.browser.click("#more")
        self.assertEqual(len(self.browser.texts("#stack-list summary")), 215)

        self.browser.type("#search", "Copy_Row run_q")
        leaks = self.result.report["leaks"]
        wanted = [leak for leak in leaks if {"copy_row", "run_query"} <= set(harness.functions(leak))]
        self.assertRegex(self.text("#stack-count"), f"^{len(wanted)} of 5,000 new leaks")
        self.assertEqual(self.text("#stack-list summary code"), wanted[0]["id"])
        self.assertRegex(self.text("#flame-graph button"), "^matching lost memory")

    def test_the_flame_graph_zooms_in_and_out(self):
        def width(name):
            return self.browser.evaluate(
                "parseFloat(document.querySelector(arguments[0]).style.width)", f"button[title$=' {name}']"
            )

        self.browser.open(self.report("html", 3))
        sizes = {harness.functions(leak)[0]: leak["bytes"] for leak in self.result.report["leaks"]}
        share = 100 * sizes["parse_header"] / sum(sizes.values())
        self.assertAlmostEqual(width("parse_header"), share, places=2)
        self.browser.click("button[title$=' parse_header']")
        self.assertEqual(width("parse_header"), 100)
        self.browser.click("#flame-graph button")
        self.assertAlmostEqual(width("parse_header"), share, places=2)

    def test_holders_lead_to_their_stacks(self):
        self.browser.open(self.report("html", 3, options=["--graph"]))
        self.assertIn("recent_items -> list of 50 from remember_item", self.text("#holder-list summary"))
        self.browser.click("#holder-list .step a")
        self.assertRegex(self.text("#stack-count"), "^1 of .* reachable site")
        self.assertIn("remember_item", self.text("#stack-list summary"))

    def test_users_text_stays_text(self):
        self.browser.open(self.report("html", 0, HOSTILE, b"\xff"))
        self.assertIn("</script><img src=x>", self.text("#command"))
        self.assertIn("&amp;<!--@DATA@", self.text("#command"))
        self.assertIn("// </script><img src=x> must stay text", self.text("#stack-list .stack"))
        self.assertEqual(self.browser.texts("img"), [])

    def test_watch_draws_growth_over_time(self):
        page = self.folder / "watch.html"
        with Daemon("drip") as daemon:
            harness.leaksweep("watch", "--every=100ms", "--for=1s", "--report", page, daemon.pid)
        self.browser.open(page)
        self.assertEqual(self.text("h1"), "1 rising leak and 2 growing sites")
        self.assertEqual(len(self.browser.texts("#growth-totals polyline")), 2)
        self.assertEqual(len(self.browser.texts("#rises polyline")), 3)
        self.assertIn("Held by session_cache", self.text("#rises"))


class OtherViewers(Pictures):
    def test_folded_stacks_add_up_to_the_report(self):
        stacks = dict(line.rsplit(" ", 1) for line in self.report("folded", 30).read_text().splitlines())
        lost = {stack: int(size) for stack, size in stacks.items() if stack.startswith("lost;")}
        self.assertEqual(sum(lost.values()), self.result.leaked[1])
        self.assertEqual(lost["lost;main;run_query;handle_request"], 16 + 100000 // 25)
        self.assertEqual(stacks["reachable;main;remember_item"], str(50 * 208))

    @harness.needs("go")
    def test_pprof_reads_the_profile(self):
        def top(*options):
            command = ["go", "tool", "pprof", "-top", "-unit=B", *options, profile]
            return harness.run(command, env={"HOME": self.folder, "GOTOOLCHAIN": "local"}).stdout

        profile = self.report("pb", 3)
        self.assertIn(f"100% of {self.result.leaked[1]}B total", top())
        self.assertTrue(re.search(r"100016B .* read_config\n", top()), top())
        self.assertRegex(
            top("-sample_index=reachable_space", "-lines"), r"10400B .* remember_item .*many_stacks.c:\d+"
        )
