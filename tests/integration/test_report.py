"""`leaksweep report`, and the files that the command reads and writes."""

import json
import os
import stat
import subprocess

import harness
from harness import LEAKS_FOUND, OWN_ERROR, leaksweep

FIXTURE = harness.ROOT / "tests" / "fixtures" / "version-1.leaks"


class SavedFiles(harness.TestCase):
    def save(self, name, *words):
        program = harness.compile_program("reports/endings.c")
        return harness.launch(program, *words, options=["-o", self.folder / name]), self.folder / name

    def test_a_saved_run_gives_the_same_report(self):
        run, saved = self.save("a.leaks", "leak", "fork")
        again = leaksweep("report", saved)
        self.assertEqual((again.status, again.stdout, again.stderr), (LEAKS_FOUND, run.stderr, ""))
        self.assertEqual(json.loads(leaksweep("report", "--format=json", saved).stdout), run.report)

    def test_shards_merge_into_one_verdict_and_one_file(self):
        shards = [self.save(f"{index}.leaks", *words)[1] for index, words in enumerate([["leak"], [], ["leak"], ["die"]])]
        merged = self.folder / "all.leaks"
        self.assert_status(leaksweep("report", *shards, "-o", merged), LEAKS_FOUND)
        summary = json.loads(leaksweep("report", "--format=json", merged).stdout)["summary"]
        self.assertEqual([summary[key] for key in ("new", "leaked_bytes", "processes", "unchecked")], [1, 200, 4, 1])
        self.assert_status(leaksweep("report", shards[1]), 0)
        self.assert_status(leaksweep("report", shards[1], shards[3]), harness.NOT_CHECKED)

    def test_quiet_with_a_verdict_descriptor_from_a_pipe(self):
        for words, verdict in [([], ""), (["leak"], "1 100\n")]:
            with open(self.folder / "verdict", "w") as file:
                command = [harness.LEAKSWEEP, "report", "--quiet", f"--verdict-fd={file.fileno()}", "-"]
                content = self.save("a.leaks", *words)[1].read_bytes()
                done = subprocess.run(command, input=content, capture_output=True, pass_fds=[file.fileno()])
            self.assertEqual((self.folder / "verdict").read_text(), verdict or "0 0\n")
            self.assertEqual((done.returncode, bool(done.stdout)), (LEAKS_FOUND, True) if verdict else (0, False))

    def test_reachable_memory_on_request(self):
        program = harness.compile_program("daemons/many_stacks.c")
        result = harness.launch(program, options=["--reachable"])
        self.assertRegex(result.stderr, r"\AREACHABLE \w{8}  10.2 KiB in 50 blocks\n  > remember_item")
        self.assertEqual(result.report["reachable"][0]["blocks"], 50)

    def test_a_long_report_is_cut_only_for_people_and_says_so(self):
        program = harness.compile_program("daemons/many_stacks.c")
        run = harness.launch(program, 250, options=["-o", self.folder / "a.leaks"])
        self.assertEqual((run.stderr.count("LEAK "), len(run.report["leaks"])), (100, 250))
        self.assertIn("... and 150 smaller leaks", run.stderr)
        self.assertEqual(leaksweep("report", self.folder / "a.leaks").stdout.count("LEAK "), 250)


class Fixture(harness.TestCase):
    def test_version_1_opens_whole(self):
        result = leaksweep("report", "--format=json", "--reachable", FIXTURE)
        self.assert_status(result, LEAKS_FOUND)
        report = json.loads(result.stdout)
        self.assertEqual(report["command"], ["sh", "-c", "./app; ./tool"])
        leaks = [(leak["blocks"], leak["bytes"], leak["cycles"], leak["allocator"]) for leak in report["leaks"]]
        self.assertEqual(leaks, [(3, 148, 1, "_Znwm"), (1, 7, 0, "calloc")])
        self.assertEqual(report["leaks"][0]["stack"][0]["module"], "app")
        self.assertEqual([misuse["kind"] for misuse in report["misuses"]], ["double free"])
        self.assertEqual([each["outcome"] for each in report["processes"]], ["exited", "exited", "static"])
        self.assertGreater(report["processes"][1]["stats"]["heap_in_use"], 0)
        self.assertEqual([site["bytes"] for site in report["reachable"] if site["allocator"] == "_Znwm"], [24, 24])
        self.assertIn("app+0x", leaksweep("why", FIXTURE).stdout)


class BadInput(harness.TestCase):
    def test_one_line_and_125(self):
        whole = FIXTURE.read_bytes()
        causes = {
            "is empty": self.write("empty", b""),
            "is truncated": self.write("short", whole[:-100]),
            "checksum does not match": self.write("flipped", whole[:-1] + bytes([whole[-1] ^ 1])),
            "data after its end": self.write("twice", whole * 2),
            "newer leaksweep": self.write("newer", whole[:8] + b"\x02" + whole[9:]),
            "is not a .leaks file": "/dev/zero",
            "Is a directory": self.folder,
            r"a\\x0ab: No such file": "a\nb",
        }
        for cause, path in causes.items():
            with self.subTest(cause):
                result = leaksweep("report", FIXTURE, path)
                self.assertEqual((result.status, result.stdout), (OWN_ERROR, ""))
                self.assertRegex(result.stderr, rf"\Aleaksweep: .*{cause}.*\n\Z")

    def test_a_stream_without_end(self):
        header = self.write("header", FIXTURE.read_bytes()[:16])
        result = harness.run(["sh", "-c", f"cat {header} /dev/zero | {harness.LEAKSWEEP} report -"])
        self.assert_status(result, OWN_ERROR)


class Targets(harness.TestCase):
    def test_standard_output_is_appended_to(self):
        log = self.write("log", "before\n")
        with open(log, "a") as file:
            leaksweep("run", "--format=json", "--report=/dev/stdout", "true", stdout=file)
        first, rest = log.read_text().split("\n", 1)
        self.assertEqual((first, json.loads(rest)["version"]), ("before", 1))

    def test_a_link_and_a_mode_are_kept(self):
        target = self.write("real.txt", "old")
        target.chmod(0o600)
        (self.folder / "link.txt").symlink_to("real.txt")
        leaksweep("report", FIXTURE, "--report", self.folder / "link.txt")
        self.assertIn("LEAK", target.read_text())
        self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o600)

    @harness.needs_root
    def test_a_link_that_another_user_planted_is_not_followed(self):
        self.folder.chmod(0o1777)
        target, link = self.write("precious", "old"), self.folder / "a.txt"
        link.symlink_to(target)
        os.lchown(link, 65534, 65534)
        self.assert_status(leaksweep("report", FIXTURE, "--report", link), OWN_ERROR)
        self.assertEqual(target.read_text(), "old")

    def test_a_failed_write_leaves_the_old_file(self):
        target = self.write("a.leaks", "old")
        script = f"ulimit -f 1; exec {harness.LEAKSWEEP} report {FIXTURE} -o {target} >/dev/null"
        self.assert_status(harness.run(["sh", "-c", script]), OWN_ERROR)
        self.assertEqual([(path, path.read_text()) for path in self.folder.iterdir()], [(target, "old")])


class Help(harness.TestCase):
    def test_version(self):
        self.assertRegex(leaksweep("--version").stdout, r"\Aleaksweep \d+\.\d+\.\d+\n\Z")

    def test_a_command_lists_only_its_own_formats(self):
        self.assertIn("What to print: text json\n", leaksweep("diff", "--help").stdout)
        self.assertIn(": .txt .json .html;", leaksweep("why", "--help").stdout)

    def test_the_manual_has_every_option(self):
        manual = (harness.ROOT / "docs" / "usage.md").read_text()
        words = leaksweep("--help").stdout.replace("[", " ").split()
        options = {word for word in words if word.startswith("--") and word[2:3].isalpha()}
        self.assertIn("--baseline", options)
        self.assertEqual([option for option in options if f"`{option.rstrip(',')}" not in manual], [])
