"""The gate: a run fails exactly when it has a leak that the baseline does not list."""

import json
import os
import shlex

from harness import (LEAKS_FOUND, NOT_CHECKED, OWN_ERROR, TestCase, compile_program, functions, launch,
                     leaksweep, needs)
from vendor_project import build, built, with_status


def client():
    return built("client.c", "-g", "-O2")


class GateCase(TestCase):
    @property
    def baseline(self):
        return self.folder / "leaks.baseline"

    def gate(self, *command, **how):
        return launch(*command, options=["--baseline", self.baseline], **how)

    def update(self, *command, options=()):
        return launch(*command, options=["--baseline", self.baseline, "--update-baseline", *options])

    def entries(self):
        return [line for line in self.baseline.read_text().splitlines() if line and not line.startswith("#")]

    def assert_only_new(self, result, function, size):
        self.assert_status(result, LEAKS_FOUND)
        (leak,) = [leak for leak in result.report["leaks"] if leak["status"] == "new"]
        self.assertIn(function, functions(leak))
        self.assertEqual(result.leaked, (1, size))


@needs("cmake", "ctest")
class ProjectWithAnOldLeak(GateCase):
    TESTS = {
        "in a pipeline": 'add_test(added sh -c "./client buffer | cat")',
        "in a test that is expected to fail": "add_test(added ./client buffer fail)\n"
        "set_tests_properties(added PROPERTIES WILL_FAIL TRUE)",
        "in a callback from the library": "add_test(added ./client callback)",
    }

    def ctest(self, program, added=""):
        (program.parent / "CTestTestfile.cmake").write_text(f"add_test(old ./client)\n{added}\n")
        return "ctest", "--test-dir", program.parent

    def test_it_passes_until_a_leak_is_added(self):
        original = self.ctest(build("client.c", "-g", "-O1"))
        self.assert_status(self.update(*original), 0)
        self.assert_status(self.gate(*original), 0)
        for level in "-O0", "-O2":
            moved = build("client.c", "-g", level, folder=self.folder / "moved" / level,
                          edit=lambda text: "// Edited.\n" + text.replace("{\n", "{\n    (void)0;\n"))
            self.assert_status(self.gate(*self.ctest(moved)), 0)
            for where, added in self.TESTS.items():
                with self.subTest(level=level, where=where):
                    result = self.gate(*self.ctest(moved, added))
                    self.assert_only_new(result, "forget_buffer", 56)
                    self.assertIn("100% tests passed", result.stdout)
                    self.assertEqual(result.stderr.count("LEAK "), 1)


class WhatIsNew(GateCase):
    def setUp(self):
        self.assert_status(self.update(client()), 0)

    def test_a_leak_of_the_same_size_through_the_same_wrapper(self):
        self.assert_only_new(self.gate(client(), "same-size"), "forget_same_size", 40)
        self.assert_only_new(self.gate(client(), "same-size", "fixed"), "forget_same_size", 40)

    def test_a_new_caller_of_a_known_leak(self):
        self.assert_only_new(self.gate(client(), "new-caller"), "open_another", 40)

    def test_but_not_if_the_entry_accepts_any_caller(self):
        self.baseline.write_text(self.baseline.read_text().replace("open_session < main", "..."))
        self.assert_status(self.update(client()), 0)
        self.assertEqual(with_status(self.gate(client(), "new-caller"), "known"), [40, 40])
        self.assert_only_new(self.gate(client(), "same-size"), "forget_same_size", 40)

    def test_a_second_call_in_a_function_that_has_a_known_leak(self):
        for known, new, size in ("later", "earlier", 24), ("earlier", "later", 72):
            self.baseline.unlink()
            before = {leak["id"] for leak in self.update(client(), known).report["leaks"]}
            result = self.gate(client(), known, new)
            self.assert_only_new(result, "two_calls", size)
            self.assertEqual({leak["id"] for leak in result.report["leaks"] if leak["status"] == "known"}, before)

    def test_a_second_call_of_one_wrapper_for_the_same_size(self):
        for level in "-O0", "-O2":
            self.update(built("client.c", "-g", level), "first")
            self.assert_only_new(self.gate(built("client.c", "-g", level), "first", "second"), "make", 48)

    def test_but_not_another_depth_of_recursion(self):
        program = built("client.c", "-g", "-O0")
        self.update(program, "shallow")
        self.assertEqual(with_status(self.gate(program, "shallow", "deep"), "known"), [40, 81, 82, 83])

    def test_growth_is_shown_and_passes(self):
        twice = shlex.quote(str(client()))
        for command in (client(), "again"), ("sh", "-c", f"{twice}; {twice}"):
            result = self.gate(*command)
            self.assert_status(result, 0)
            self.assertRegex(result.stderr, r"(?s)(?i:gr[eo]w).*80 B")

    def test_the_report_says_why_an_entry_matched(self):
        entry = self.entries()[0].split()[0]
        result = launch(client(), "again", "buffer", options=["--baseline", self.baseline, "--all"])
        self.assertCountEqual([leak.get("baseline_match") for leak in result.report["leaks"]],
                              [None, *({"entry": entry, "reason": reason, "by_cycle": False}
                                       for reason in ("size", "another-line"))])
        self.assertIn(f"  matches entry {entry}: the same functions and block size\n", result.stderr)

    def test_an_entry_that_matches_nothing_is_listed(self):
        result = self.gate(client(), "fixed")
        self.assert_status(result, 0)
        self.assertIn(self.entries()[0].split()[0], result.stderr)

    def test_shards_merge_into_one_verdict(self):
        shards = [self.folder / f"{name}.leaks" for name in ("fixed", "plain", "buffer")]
        for shard in shards:
            launch(client(), shard.stem, options=["-o", shard])
        self.assert_status(leaksweep("report", "--baseline", self.baseline, *shards[:2]), 0)
        result = leaksweep("report", "--baseline", self.baseline, *shards)
        self.assert_status(result, LEAKS_FOUND)
        self.assertIn("forget_buffer", result.stdout)


class Updating(GateCase):
    def test_the_text_is_sorted_and_the_same_in_every_build(self):
        self.update(client(), "buffer", "earlier", "later")
        first = self.entries()
        self.assertEqual(first, sorted(first))
        self.assertEqual(len(first), 4)
        self.baseline.unlink()
        self.update(built("client.c", "-g", "-O0"), "buffer", "earlier", "later")
        self.assertEqual(self.entries(), first)

    def test_it_drops_what_was_fixed_and_keeps_comments(self):
        self.update(client(), "buffer")
        self.baseline.write_text(self.baseline.read_text().replace("client.c)", "client.c) # reported"))
        self.assert_status(self.update(client()), 0)
        (entry,) = self.entries()
        self.assertRegex(entry, "load_tables .* # reported$")

    def test_a_failed_or_incomplete_run_drops_nothing(self):
        self.update(client(), "again")
        before = self.entries()
        crash = f"{shlex.quote(str(client()))} crash; true"
        for command, status in ([client(), "fail"], 1), (["false"], 1), (["sh", "-c", crash], NOT_CHECKED):
            with self.subTest(command=command):
                self.assert_status(self.update(*command), status)
                self.assertEqual(self.entries(), before)
        self.assert_status(self.update(self.folder / "missing"), 127)
        self.assertEqual(self.entries(), before)

    def test_the_old_file_is_replaced_and_not_written_over(self):
        self.update(client())
        before = self.baseline.read_text()
        os.link(self.baseline, self.folder / "old")
        self.update(client(), "buffer")
        self.assertEqual((self.folder / "old").read_text(), before)
        self.assertEqual(sorted(os.listdir(self.folder)), ["leaks.baseline", "old"])

    def test_a_bad_file_is_refused_before_the_command_starts(self):
        marker = self.folder / "started"
        self.assert_status(self.gate("touch", marker), OWN_ERROR)
        self.baseline.write_text("# leaksweep baseline 1\n\n<<<<<<< HEAD\n")
        for result in self.gate("touch", marker), self.update("touch", marker):
            self.assert_status(result, OWN_ERROR)
            self.assertRegex(result.stderr, r"\A[^\n]*leaks.baseline:3: a merge conflict[^\n]*\n\Z")
        self.assertFalse(marker.exists())
        self.assertIn("HEAD", self.baseline.read_text())


class UncheckedPrograms(GateCase):
    def command(self, *words):
        static = compile_program("ci/table.c", "-static")
        return "sh", "-c", f"{static}; {client()} {' '.join(words)}; true"

    def test_a_static_program_is_listed_and_fixed_leaks_are_still_dropped(self):
        self.assert_status(self.update(*self.command("again")), 0)
        self.assertEqual(self.entries()[-1], "unchecked table static")
        self.assertIn("baseline 2", self.baseline.read_text())
        result = self.gate(*self.command("again"))
        self.assert_status(result, 0)
        self.assertIn("1 known to stay unchecked", result.stderr)
        self.assert_status(self.update(*self.command("fixed")), 0)
        self.assertEqual(self.entries(), ["unchecked table static"])
        self.update(client(), "fixed")
        self.assertEqual(self.entries(), [])
        self.assertIn("baseline 1", self.baseline.read_text())

    def test_a_crash_is_listed_only_on_request_and_excuses_no_other_reason_or_program(self):
        self.assert_status(self.update(*self.command("crash")), NOT_CHECKED)
        self.assert_status(self.gate(*self.command("crash")), NOT_CHECKED)
        self.update(*self.command("crash"), options=["--allow-unchecked"])
        self.assert_status(self.gate(*self.command("crash")), 0)
        for line in ("unchecked client static", "unchecked other killed"):
            self.baseline.write_text(f"# leaksweep baseline 2\nunchecked table static\n{line}\n")
            self.assert_status(self.gate(*self.command("crash")), NOT_CHECKED)

    def test_lines_as_people_type_them_keep_their_comments(self):
        self.baseline.write_bytes(b"# leaksweep baseline 1\r\n\r\n# why\r\n\tUnchecked  table\tSTATIC # note\r\n")
        self.assert_status(self.update(*self.command("fixed")), 0)
        self.assertIn("\n# why\nunchecked table static # note\n", self.baseline.read_text())
        self.baseline.write_text("# leaksweep baseline 2\nunchecked table exited\n")
        self.assertIn("expected a reason", self.gate("true").stderr)


class OneVerdict(GateCase):
    def assert_told(self, command, options, status, headline, note):
        files = [self.folder / f"report.{extension}" for extension in ("txt", "sarif", "xml", "html")]
        result = launch(*command, options=[*options, *(f"--report={file}" for file in files)])
        self.assert_status(result, status)
        verdict = result.report["verdict"]
        self.assertEqual((verdict["exit_status"], verdict["headline"]), (status, headline))
        self.assertIn(note, " ".join([*verdict["notes"], verdict["summary"]]))
        self.assertEqual(json.loads(files[1].read_text())["runs"][0]["invocations"][0]["exitCode"], status)
        self.assertIn(f'"headline":"{headline}"', files[3].read_text())
        for file in files:
            self.assertIn(note, file.read_text(), file.name)

    def test_every_format_tells_of_the_baseline(self):
        options = ["--baseline", self.baseline]
        self.assert_told([client()], [*options, "--update-baseline"], 0,
                         "1 new leak, 40 B; the baseline was updated", "now lists 1 leak: 1 added")
        self.assert_told([client(), "again"], options, 0, "no new leaks", "from 40 B in 1 block to 80 B")
        self.assert_told([client(), "fixed"], options, 0, "no leaks", "that no longer match")

    def test_every_format_tells_that_nothing_was_judged(self):
        self.assert_told([client()], ["--only", self.folder], NOT_CHECKED, "nothing was judged", "nothing was judged")

    def test_a_double_free_and_a_failed_command_reach_the_headline(self):
        source = """#include <stdlib.h>
            int main(void) { char *p = malloc(9); free(p); free(p); malloc(7); }"""
        program = compile_program(self.write("twice.c", source), "-O0")
        self.assert_told([program], ["--exitcode=9"], 9, "1 new leak, 7 B; 1 double free", "1 misuse")
        self.assert_told(["false"], [], 1, "no leaks; the command exited 1", "the command exited 1")


class Cycles(GateCase):
    SOURCE = """#include <stdlib.h>
        struct node { struct node *other; };
        struct node *first(void) { return malloc(16); }
        struct node *SECOND(void) { return malloc(24); }
        void lose(void) { struct node *a = first(), *b = SECOND(); a->other = b; b->other = a; }
        int main(void) { lose(); }"""

    def test_a_cycle_stays_known_when_another_of_its_sites_comes_first(self):
        source = self.write("cycle.c", self.SOURCE)
        programs = [compile_program(source, "-O0", f"-DSECOND=second_{i}") for i in range(8)]
        named_first = [one for one in programs if functions(launch(one).report["leaks"][0])[0] == "first"]
        self.assertTrue(0 < len(named_first) < len(programs))
        self.update(named_first[0])
        for program in programs:
            self.assert_status(self.gate(program), 0)


class Only(TestCase):
    def test_system_tools_are_left_out_and_the_report_says_how(self):
        command = "sh", "-c", "expr 1 + 2; ./client"
        hinted = launch(*command, cwd=client().parent)
        self.assertRegex(hinted.stderr, r"--only '?\.\W")
        narrowed = launch(*command, options=["--only", "."], cwd=client().parent)
        self.assertEqual(with_status(narrowed, "new"), [40])
        self.assertTrue(with_status(narrowed, "out-of-scope"))
        self.assertNotIn("--only", launch(client()).stderr)

    def test_a_library_under_the_path_brings_its_leaks_in(self):
        (self.folder / "link").symlink_to(client().parent / "lib")
        result = launch(client(), "later", options=["--only", self.folder / "link"])
        self.assertEqual((with_status(result, "new"), with_status(result, "out-of-scope")), ([40], [72]))

    def test_a_path_is_not_a_prefix_of_a_name(self):
        (client().parent / "li").mkdir(exist_ok=True)
        result = launch(client(), options=["--only", client().parent / "li"])
        self.assert_status(result, NOT_CHECKED)
        self.assertEqual(with_status(result, "out-of-scope"), [40])
        self.assertIn("nothing was judged", result.stderr)

    def test_a_path_that_does_not_exist_is_refused_before_the_command_starts(self):
        result = launch("echo", "ran", options=["--only", self.folder / "missing"])
        self.assertEqual((result.status, result.stdout), (125, ""))

    def test_a_library_that_leaks_nothing_passes(self):
        library = compile_program("ci/vendor.c", "-shared", "-fPIC", output=self.folder / "extension.so")
        self.assert_status(launch("true", options=["--only", self.folder], env={"LD_PRELOAD": library}), 0)

    def test_only_unchecked_processes_under_the_path_count(self):
        static = compile_program("ci/table.c", "-static")
        command = "sh", "-c", f"{static}; {client()} fixed"
        self.assert_status(launch(*command, options=["--only", client().parent]), 0)
        self.assert_status(launch(*command, options=["--only", static]), NOT_CHECKED)
