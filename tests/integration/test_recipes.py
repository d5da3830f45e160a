"""The commands that docs/ci.md gives for each test runner find a leak, as they are printed there."""

import os
import re
import shutil

import harness

CI = harness.PROGRAMS / "ci"


class RecipeTest(harness.TestCase):
    def follow(self, runner, **env):
        """Runs the runner's command in the test's folder, with an empty baseline."""
        page = (harness.ROOT / "docs" / "ci.md").read_text()
        [command] = re.findall(rf"^\| {runner}.*? \| `(.*)` \|$", page, re.MULTILINE)
        (self.folder / "leaks.baseline").write_text("# leaksweep baseline 1\n")
        path = f"{harness.LEAKSWEEP.parent}:{harness.ENVIRONMENT['PATH']}"
        return harness.run(["sh", "-c", command], cwd=self.folder, env={"PATH": path, **env}, timeout=180)


@harness.needs("python3-config", "pytest-3")
class Pytest(RecipeTest):
    def test_a_missing_decref(self):
        includes = harness.run(["python3-config", "--includes"]).stdout.split()
        harness.compile_program("ci/holder.c", "-shared", "-fPIC", *includes, output=self.folder / "holder.so")
        checks = {"holder": None, "holder.lose_own()": "133 B", "holder.lose_callers(bytes(range(77)))": "110 B"}
        for check, lost in checks.items():
            with self.subTest(check):
                (self.folder / "test_it.py").write_text(f"import holder\ndef test(): assert {check}\n")
                result = self.follow("pytest", PYTHONDONTWRITEBYTECODE=1)
                self.assert_status(result, harness.LEAKS_FOUND if lost else 0)
                self.assertIn(f"1 new leak, {lost}" if lost else "no leaks", result.stderr)


@harness.slow
@harness.needs("meson", "ninja")
class Meson(RecipeTest):
    def test_a_lost_error(self):
        shutil.copy(CI / "lost_error.c", self.folder)
        (self.folder / "meson.build").write_text(
            "project('it', 'c')\ntest('it', executable('it', 'lost_error.c', dependencies: dependency('glib-2.0')))\n"
        )
        self.assert_status(harness.run(["meson", "setup", "build"], cwd=self.folder), 0)
        result = self.follow("Meson")
        self.assert_status(result, harness.LEAKS_FOUND)
        self.assertRegex(result.stderr, r"> work .*lost_error.c")


@harness.slow
@harness.needs("go")
class Go(RecipeTest):
    def setUp(self):
        shutil.copytree(harness.PROGRAMS / "go", self.folder, dirs_exist_ok=True)
        self.env = {"GOCACHE": harness.scratch_folder() / "go-cache", "GOPROXY": "off", "CGO_ENABLED": 1}

    def test_a_lost_string(self):
        result = self.follow("Go", **self.env)
        self.assert_status(result, harness.LEAKS_FOUND)
        self.assertIn("1 new leak, 12 B", result.stderr)
        self.assertRegex(result.stderr, r"lengths.TestLength +main_test.go:6")

    def test_a_program_keeps_its_status_and_its_blocks(self):
        program = os.path.join(self.folder, "lengths")
        self.assert_status(harness.run(["go", "build"], cwd=self.folder, env=self.env, timeout=180), 0)
        for words, status, leaked in ([], 0, (0, 0)), (["leak"], harness.LEAKS_FOUND, (1, 6)), (["fail"], 3, (1, 6)):
            with self.subTest(words):
                result = harness.launch(program, *words)
                self.assert_status(result, status)
                self.assert_leaked(result, *leaked)
                self.assertEqual(result.stdout, "5 19\n")
