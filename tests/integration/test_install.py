"""leaksweep works from each kind of installation, outside the checkout and as an ordinary user."""

import os
import re
import shutil
import unittest

import harness
import host

CONSUMER = harness.PROGRAMS / "consumer"
ORDINARY = {"cwd": "/", **(host.NOBODY if os.geteuid() == 0 else {})}
BUILD_TIMEOUT = 900
BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"


class InstallTest(harness.TestCase):
    def succeed(self, *command, **how):
        result = harness.run(command, timeout=BUILD_TIMEOUT, **how)
        self.assert_status(result, 0)
        return result.stdout

    def install(self):
        """Into one prefix, which is then moved."""
        self.succeed("cmake", "--install", harness.BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved")

    def assert_works_from(self, prefix):
        program = host.steps("leak")
        result = harness.launch(*program, launcher=[prefix / "bin/leaksweep"], **ORDINARY)
        self.assert_leaked(result, *host.LEAK)
        result = harness.run(program, env={"LD_PRELOAD": prefix / "lib/libleaksweep.so"}, **ORDINARY)
        self.assertRegex(result.stderr, r"80 B in 1 block(.|\n)*steps\.c:\d+")

    def assert_gates_the_consumer(self, *settings):
        build = self.folder / "consumer"
        self.succeed("cmake", "-S", CONSUMER, "-B", build, *settings)
        self.succeed("cmake", "--build", build, "-j", os.cpu_count())
        self.assertEqual(self.succeed(build / "plain"), "active: 0\n")
        self.assertEqual(self.succeed(build / "linked"), "active: 1\n")
        self.assertIn("0 tests failed out of 3", self.succeed("ctest", cwd=build))

        self.succeed(
            harness.LEAKSWEEP, "run", "--baseline", build / "leaks.baseline", "--update-baseline", "true"
        )
        gate = ["cmake", "--build", build, "--target"]
        result = harness.run([*gate, "leakcheck"])
        self.assertNotEqual(result.status, 0)
        self.assertIn("1 new leak, 10 B", result.stderr)
        self.succeed(*gate, "leakcheck-update")
        self.succeed(*gate, "leakcheck")
        return build


class Prefix(InstallTest):
    def test_a_moved_prefix_works(self):
        self.assert_works_from(self.install())

    def test_find_package(self):
        self.assert_gates_the_consumer(f"-DCMAKE_PREFIX_PATH={self.install()}")

    def test_pkg_config(self):
        prefix = self.install()
        search = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
        flags = self.succeed("pkg-config", "--cflags", "--libs", "leaksweep", env=search).split()
        self.succeed("cc", "-Wl,--as-needed", CONSUMER / "consumer.c", "-o", self.folder / "linked", *flags)
        self.assertEqual(
            self.succeed(self.folder / "linked", env={"LD_LIBRARY_PATH": prefix / "lib"}), "active: 1\n"
        )

    def test_the_man_page_has_every_command_and_option(self):
        page = (self.install() / "share/man/man1/leaksweep.1").read_text().replace("\\-", "-")
        for word in re.findall(
            r"--[a-z-]+|(?<=^  )leaksweep \w+", harness.leaksweep("--help").stdout, re.MULTILINE
        ):
            self.assertIn(word, page)

    @unittest.skipUnless(os.path.exists(BASH_COMPLETION), "needs bash-completion")
    def test_completion(self):
        prefix = self.install()
        self.write("saved.leaks", "")
        self.write("saved.txt", "")
        script = f"""
            source {BASH_COMPLETION}; source {prefix}/share/bash-completion/completions/leaksweep
            COMP_LINE=$1 COMP_POINT=${{#1}} COMP_WORDS=("${{@:2}}") COMP_CWORD=$(($# - 2))
            _leaksweep leaksweep; echo "${{COMPREPLY[@]}}"
        """
        for line, expected in {
            "leaksweep w": "watch why",
            "leaksweep run --spill": "--spill-dir --spill-limit",
            "leaksweep diff --spill": "",
            "leaksweep run --reclaim=f": "free",
            "leaksweep report --format j": "json junit",
            "leaksweep why sa": "saved.leaks",
            "leaksweep run --baseline saved.t": "saved.txt",
            "leaksweep run -o x --stats leakswe": "leaksweep",
            "leaksweep run --depth=3 -- leaksweep di": "diff",
        }.items():
            with self.subTest(line):
                command = ["bash", "-c", script, "bash", line, *line.replace("=", " = ").split()]
                printed = self.succeed(*command, env={"PATH": f"{prefix}/bin:/usr/bin:/bin"}, cwd=self.folder)
                self.assertEqual(" ".join(sorted(set(printed.split()))), expected)


class Packages(InstallTest):
    @harness.needs("dpkg-shlibdeps", "file")
    def test_the_deb_works_and_names_its_dependencies(self):
        self.succeed("cpack", "--config", harness.BUILD / "CPackConfig.cmake", "-B", self.folder)
        [package] = self.folder.glob("*.deb")
        depends = self.succeed("dpkg-deb", "--field", package, "Depends")
        for library in ("libc6", "libdw1", "libglib2.0", "libjansson4", "libunwind8"):
            self.assertIn(library, depends)
        self.succeed("dpkg-deb", "--extract", package, self.folder / "root")
        self.assert_works_from(self.folder / "root/usr")


class Source(InstallTest):
    @harness.needs("git")
    @harness.slow
    def test_fetch_content_from_a_git_url(self):
        repository = self.folder / "repository"
        for name in ("preload", "analyzer", "scripts"):
            shutil.copytree(harness.ROOT / name, repository / name)
        shutil.copy(harness.ROOT / "CMakeLists.txt", repository)
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for step in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "All"]):
            self.succeed("git", "-C", repository, *step)
        build = self.assert_gates_the_consumer(f"-DLEAKSWEEP_URL=file://{repository}")
        self.assert_works_from(build / "_deps/leaksweep-build")

    def test_an_unsupported_system_is_refused_with_the_reason(self):
        old = self.write("old/limits.h", "#define __GLIBC__ 2\n#define __GLIBC_MINOR__ 27\n").parent
        other = self.write("other/limits.h", "").parent
        reasons = {
            "-U__linux__": "this is not Linux",
            "-U__x86_64__": "another architecture",
            f"-I{other}": "is not glibc",
            f"-I{old}": "this glibc is older",
        }
        for index, (flag, reason) in enumerate(reasons.items()):
            with self.subTest(reason):
                build = self.folder / str(index)
                result = harness.run(["cmake", "-S", harness.ROOT, "-B", build, f"-DCMAKE_C_FLAGS={flag}"])
                self.assertNotEqual(result.status, 0)
                self.assertIn(reason, " ".join(result.stderr.split()))
