"""`leaksweep why` and `leaksweep diff`, on saved files."""

import harness
from daemons import ENTRIES, KEYS, LOST, ask, by_function


class SavedFiles(harness.TestCase):
    def save(self, name, words="", program=None, options=("--graph",)):
        path = self.folder / f"{name}.leaks"
        program = program or harness.compile_program("daemons/daemon.c")
        harness.launch(program, options=["-o", path, *options], input=words)
        return path

    def assert_refused(self, result, words):
        self.assert_status(result, harness.OWN_ERROR)
        self.assertRegex(result.stderr, rf"\A[^\n]*{words}[^\n]*\n\Z")


class Why(SavedFiles):
    def holders(self, saved):
        return {holder["root"]: holder for holder in ask("why", saved).report["processes"][0]["holders"]}

    def test_the_largest_holders_come_first_with_their_retained_sizes(self):
        holders = self.holders(self.save("heap", "warm grow grow"))
        self.assertEqual(list(holders)[:2], ["warm_pool", "session_cache"])
        self.assertEqual(holders["warm_pool"]["retained_bytes"], 100_000)
        cache = holders["session_cache"]
        self.assertEqual(cache["retained_bytes"], 2 * (ENTRIES[1] + KEYS[1]))
        self.assertEqual(
            cache["path"], "session_cache -> list of 200 from cache_put -> 200 blocks from make_key"
        )
        self.assertEqual([step["bytes"] for step in cache["steps"]], [2 * ENTRIES[1], 2 * KEYS[1]])

    def test_an_id_gives_the_path_to_its_blocks(self):
        saved = self.save("heap", "grow " * 11)
        site = self.holders(saved)["session_cache"]["steps"][1]["id"]
        result = harness.leaksweep("why", saved, site.upper())
        self.assert_status(result, 0)
        self.assertIn(
            "session_cache -> list of 1,100 from cache_put -> 1,100 blocks from make_key", result.stdout
        )
        (path,) = ask("why", saved, site).report["processes"][0]["paths"]
        self.assertEqual((path["root"], path["blocks"]), ("session_cache", 1100))

    def test_a_lost_site_has_no_path(self):
        saved = self.save("heap", "lose")
        answer = ask("why", saved, ask("report", saved).report["leaks"][0]["id"]).report
        self.assertEqual((answer["lost_blocks"], answer["lost_bytes"], answer["processes"]), (*LOST, []))

    def test_objects_are_named_by_class_and_stacks_by_thread(self):
        saved = self.save("heap", program=harness.compile_program("daemons/objects.cc"))
        text = harness.leaksweep("why", saved).stdout
        self.assertRegex(text, r"shop::catalogue -> .* -> 400 shop::book objects from stock_up")
        self.assertRegex(text, r"the stack of thread \d+ \(packer\) -> list of 30 from queue_job")
        self.assertRegex(harness.leaksweep("report", saved).stdout, r"^LEAK .*shop::pen")

    def test_top_limits_the_list(self):
        text = harness.leaksweep("why", "--top=1", self.save("heap", "warm grow")).stdout
        self.assertEqual(text.count("HOLDER"), 1)
        self.assertRegex(text, r"and \d+ smaller holders")

    def test_a_file_without_a_graph_and_an_unknown_id_are_refused(self):
        self.assert_refused(harness.leaksweep("why", self.save("flat", "grow", options=())), "--graph")
        self.assert_refused(harness.leaksweep("why", self.save("heap"), "nonsense"), "nonsense")


class Diff(SavedFiles):
    def changes(self, old, new, status):
        result = ask("diff", old, new)
        self.assert_status(result, status)
        return {
            name: (change["change"], change["kind"], change["new_bytes"] - change["old_bytes"])
            for name, change in by_function(result.report["changes"]).items()
        }

    def test_what_appeared_grew_shrank_and_went_away(self):
        old, new = self.save("old", "grow warm"), self.save("new", "grow grow lose")
        self.assertEqual(
            self.changes(old, new, harness.LEAKS_FOUND),
            {
                "lose_request": ("appeared", "lost", LOST[1]),
                "cache_put": ("grew", "reachable", ENTRIES[1]),
                "make_key": ("grew", "reachable", KEYS[1]),
                "warm": ("went-away", "reachable", -100_000),
            },
        )
        back = self.changes(new, old, 0)
        self.assertEqual(back["lose_request"], ("went-away", "lost", -LOST[1]))
        self.assertEqual(back["cache_put"], ("shrank", "reachable", -ENTRIES[1]))
        text = harness.leaksweep("diff", old, new).stdout
        self.assertRegex(text, r"^APPEARED \w{8}  \+9.8 KiB lost, in 100 blocks\n  > lose_request")

    def test_another_build_with_moved_lines_matches(self):
        source = self.write("daemon.c", "\n" * 20 + (harness.PROGRAMS / "daemons/daemon.c").read_text())
        rebuilt = harness.compile_program(source, "-O1")
        old = self.save("old", "grow lose")
        self.assertEqual(self.changes(old, self.save("same", "grow lose", rebuilt), 0), {})
        more = self.changes(old, self.save("more", "grow lose lose", rebuilt), harness.LEAKS_FOUND)
        self.assertEqual(more, {"lose_request": ("grew", "lost", LOST[1])})

    def test_a_process_that_was_not_checked_is_no_clean_verdict(self):
        killed = self.folder / "killed.leaks"
        harness.launch("sh", "-c", "kill -KILL $$", options=["-o", killed])
        result = harness.leaksweep("diff", self.save("old", "lose"), killed)
        self.assert_status(result, harness.NOT_CHECKED)
        self.assertIn("not checked", result.stdout)

    def test_a_format_that_it_lacks_is_refused(self):
        saved = self.save("heap")
        self.assert_refused(harness.leaksweep("diff", "--format=sarif", saved, saved), "sarif")
