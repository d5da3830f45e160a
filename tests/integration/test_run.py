"""`leaksweep run`: the command cannot tell, and no process goes unaccounted for."""

import os
import pty
import shutil
import signal
import subprocess

import harness
from harness import LEAKS_FOUND, LEAKSWEEP, NOT_CHECKED, OWN_ERROR, launch, leaksweep


def endings(*flags):
    return harness.compile_program("reports/endings.c", *flags)


def unchecked(result):
    return [(os.path.basename(each["executable"]), each["outcome"]) for each in result.report["processes"] if not each["checked"]]


class Status(harness.TestCase):
    def test_the_first_that_applies(self):
        for words, status in [([], 0), (["leak"], LEAKS_FOUND), (["leak", "fail"], 3), (["die"], 137), (["free-twice"], LEAKS_FOUND)]:
            with self.subTest(words):
                self.assert_status(launch(endings(), *words), status)
        self.assert_status(launch("sh", "-c", f"{endings()} die; {endings()} leak"), LEAKS_FOUND)
        self.assert_status(launch(endings(), "leak", options=["--reclaim=free"]), 0)

    def test_exitcode_stands_for_23_in_the_launcher_alone(self):
        result = launch("sh", "-c", f"{endings()} leak; echo $?", options=["--exitcode", "9"])
        self.assertEqual((result.status, result.stdout), (9, "ok\n0\n"))

    def test_a_command_that_cannot_start(self):
        for command, status in [("no-such-command", 127), (self.write("plain", ""), 126), (self.folder, 126)]:
            result = launch(command)
            self.assert_status(result, status)
            self.assertRegex(result.stderr, r"\Aleaksweep: cannot run .*\n\Z")

    def test_a_file_that_cannot_be_written_is_refused_before_the_command_starts(self):
        for option in ("-o", "--report"):
            result = leaksweep("run", option, self.folder / "missing" / "a.json", "echo", "ran")
            self.assertEqual((result.status, result.stdout), (OWN_ERROR, ""))

    def test_a_full_disk_is_an_error_but_the_report_is_printed(self):
        result = leaksweep("run", "-o", "/dev/full", endings(), "leak")
        self.assert_status(result, OWN_ERROR)
        self.assertRegex(result.stderr, "(?s)1 new leak.*cannot write /dev/full")


class Transparency(harness.TestCase):
    def assert_as_native(self, *command, **how):
        self.assertEqual(launch(*command, **how).stdout, harness.run(command, **how).stdout)

    def test_input_and_output(self):
        self.assert_as_native("cat", input="some\0bytes")

    def test_descriptors(self):
        self.assert_as_native("ls", "/proc/self/fd")
        self.assert_as_native("ls", "/proc/self/fd", preexec_fn=lambda: os.close(0))

    def test_limits_and_blocked_and_ignored_signals(self):
        def prepare():
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            for number in (signal.SIGINT, signal.SIGCHLD):
                signal.signal(number, signal.SIG_IGN)

        self.assert_as_native("grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status", "/proc/self/limits", preexec_fn=prepare)

    def test_the_users_own_preload_stays_behind_ours(self):
        result = launch("printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
        self.assertEqual(result.stdout, f"{harness.LIBRARY}:libm.so.6\n")

    def test_signals_are_passed_on(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
            with self.subTest(number), harness.Process([LEAKSWEEP, "run", endings(), "wait"]) as process:
                harness.wait_until(process.output, "the command")
                os.kill(process.pid, number)
                result = process.wait()
                self.assert_status(result, 128 + number)
                self.assertIn(f"the command exited {128 + number}", result.stderr)

    def test_killing_the_launcher_does_not_hang_the_command(self):
        command = [LEAKSWEEP, "run", "sh", "-c", f"echo ready; read line; {endings()} leak fork; echo done"]
        with harness.Process(command, stdin=subprocess.PIPE, env={"TMPDIR": self.folder}) as process:
            harness.wait_until(process.output, "the command")
            os.kill(process.pid, signal.SIGKILL)
            process.child.stdin.close()
            harness.wait_until(lambda: process.output().endswith("ok\ndone\n"), "the command's end")

    def test_nothing_is_left_behind(self):
        self.assert_status(launch("true", env={"TMPDIR": self.folder}), 0)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_temporary_folder_that_will_not_do(self):
        deep = self.folder / ("d" * 120)
        deep.mkdir()
        for folder in (deep, self.folder / "missing"):
            self.assert_leaked(launch(endings(), "leak", env={"TMPDIR": folder}), 1, 100)

    def test_a_prefix_that_ld_preload_cannot_spell(self):
        prefix = self.folder / "my tools:$LIB"
        for file in (LEAKSWEEP, harness.LIBRARY):
            (prefix / file.parent.name).mkdir(parents=True)
            shutil.copy(file, prefix / file.parent.name)
        result = launch("sh", "-c", f"{endings()} leak; true", launcher=[prefix / "bin" / "leaksweep"])
        self.assert_leaked(result, 1, 100)


class Tree(harness.TestCase):
    def test_a_shared_leak_is_shown_once_with_its_commands(self):
        result = launch("sh", "-c", f"{endings()} leak | cat; {endings()} leak; {endings()} leak 'a b'")
        self.assertEqual([(leak["blocks"], len(leak["processes"])) for leak in result.report["leaks"]], [(3, 3)])
        self.assertRegex(result.stderr, r"  in \S+ leak  \(2 times\)\n  in \S+ leak 'a b'\n")

    def test_many_processes_at_once(self):
        result = launch("xargs", "-P16", "-n1", endings(), input="leak\n" * 300)
        self.assertEqual(unchecked(result), [])
        self.assertEqual(len(result.report["leaks"][0]["processes"]), 300)

    def test_only_the_last_image_counts(self):
        result = launch("env", "env", "-i", endings())
        self.assert_status(result, 0)
        self.assertEqual([each["executable"] for each in result.report["processes"]], [str(endings())])

    def test_a_death_deep_in_the_tree(self):
        result = launch("sh", "-c", f"{endings()} die; true")
        self.assert_status(result, NOT_CHECKED)
        self.assertRegex(result.stderr, r"NOT CHECKED  endings \(pid \d+\) was killed by SIGKILL")
        self.assert_status(launch("sh", "-c", f"{endings()} die; true", options=["--allow-unchecked"]), 0)

    def test_a_static_program_however_it_is_started(self):
        static = endings("-static")
        script = self.write("script", f"#!{static}\n")
        script.chmod(0o755)
        spawn = f"import os; os.waitpid(os.posix_spawn('{static}', ['endings'], os.environ), 0)"
        for command in ([static], ["env", static], ["sh", "-c", f"{static}; true"], ["python3", "-c", spawn], [script]):
            with self.subTest(command):
                result = launch(*command)
                self.assert_status(result, NOT_CHECKED)
                self.assertEqual([outcome for _, outcome in unchecked(result)], ["static"])

    def test_a_program_with_address_sanitizer_runs_unchecked(self):
        result = launch(endings("-fsanitize=address"), env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.assertEqual((result.stdout, unchecked(result)), ("ok\n", [("endings", "own-malloc")]))

    @harness.needs_root
    def test_a_setuid_program(self):
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("the folder is mounted nosuid")
        program = self.folder / "privileged"
        shutil.copy("/bin/true", program)
        os.chown(program, 65534, 65534)
        program.chmod(0o4755)
        self.assertEqual(unchecked(launch(program)), [("privileged", "setuid")])

    def test_a_process_that_ends_just_after_the_command(self):
        self.assert_leaked(launch("sh", "-c", f"(sleep 0.1; exec {endings()} leak) &"), 1, 100)

    def test_a_process_that_goes_on_running(self):
        result = launch("sh", "-c", f"{endings()} wait &")
        self.assert_status(result, NOT_CHECKED)
        self.assertEqual(unchecked(result), [("endings", "still-running")])

    def test_children_from_before_the_command_are_not_its_own(self):
        self.assert_status(harness.run(["sh", "-c", f"sleep 100 & exec {LEAKSWEEP} run true"]), 0)

    def test_namespaces(self):
        for flags in (["--net"], ["--pid", "--fork"]):
            with self.subTest(flags):
                unshare = ["unshare", "--user", "--map-root-user", *flags]
                if not shutil.which("unshare") or harness.run([*unshare, "true"]).status != 0:
                    self.skipTest("needs user namespaces")
                spawn = f"import os; os.waitpid(os.posix_spawn('{endings()}', ['e', 'leak', 'fork'], os.environ), 0)"
                result = launch(*unshare, "python3", "-c", spawn, options=["--only", endings()])
                self.assert_leaked(result, 2, 130)
                self.assertEqual(unchecked(result), [])


class Itself(harness.TestCase):
    def setUp(self):
        if b"__asan_init" in LEAKSWEEP.read_bytes():
            self.skipTest("a sanitizer has its own malloc")

    def test_a_nested_run_keeps_its_findings_and_leaks_nothing(self):
        reports = [f"--report={self.folder}/a.{kind}" for kind in ("json", "sarif", "xml", "html", "pb", "folded")]
        baseline = ["--baseline", self.folder / "baseline", "--update-baseline"]
        result = launch(LEAKSWEEP, "run", *reports, *baseline, "-o", self.folder / "a.leaks", endings(), "leak", "fork")
        self.assert_status(result, 0)
        self.assertIn("2 new leaks", result.stderr)
        self.assertEqual(result.report["summary"]["processes"], 1)


class Output(harness.TestCase):
    def on_a_terminal(self, **environment):
        ours, theirs = pty.openpty()
        harness.run([LEAKSWEEP, "run", endings(), "leak"], stderr=theirs, env=environment)
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            return terminal.read(1 << 16)

    def test_colour_only_on_a_terminal_that_wants_it(self):
        self.assertIn(b"\033[1;31mLEAK", self.on_a_terminal(TERM="xterm"))
        self.assertNotIn(b"\033[1", self.on_a_terminal(TERM="xterm", NO_COLOR="1"))
        self.assertNotIn("\033", launch(endings(), "leak").stderr)

    def test_a_stderr_that_the_command_left_non_blocking_loses_nothing(self):
        many = harness.compile_program("daemons/many_stacks.c")
        command = [LEAKSWEEP, "run", "--all", "sh", "-c", f"{endings()} unblock; {many} 2000"]
        with harness.Process(command, stderr=subprocess.PIPE, pipesize=4096) as process:
            self.assertEqual(process.child.stderr.read().count(b"LEAK "), 2000)

    def test_a_low_limit_on_file_sizes_is_an_error_and_no_crash(self):
        result = harness.run(["sh", "-c", f"ulimit -f 8; exec {LEAKSWEEP} run true"])
        self.assertIn("cannot make room for results: File too large", result.stderr)

    def test_a_process_goes_by_the_name_that_it_was_called_by(self):
        (self.folder / "alias").symlink_to(endings())
        self.assertIn(" alias (pid ", launch(self.folder / "alias", "leak").stderr)

    def test_a_misuse_has_its_stack(self):
        result = launch(endings(), "free-twice")
        (misuse,) = result.report["misuses"]
        self.assertEqual((misuse["kind"], harness.functions(misuse)[:2]), ("double free", ["free_twice", "main"]))
        self.assertRegex(result.stderr, r"MISUSE \w{8}  double free, 1 time .*\n  > free_twice")

    def test_reclaimed_sites_and_statistics(self):
        result = launch(endings(), "churn", options=["--reclaim=free", "--stats"])
        self.assertRegex(result.stderr, r"(?s)RECLAIMED \w{8} .*> churn.*STATS .* in use, .* free.*cycles")
        self.assertEqual(harness.functions(result.report["reclaimed"][0])[0], "churn")
        self.assertGreater(result.report["processes"][0]["stats"]["cycles"], 0)
