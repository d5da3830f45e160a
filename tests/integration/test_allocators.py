"""Blocks that do not come from malloc are seen, or the process is listed as not checked."""

import harness
import host

LIBRARIES = {"JEMALLOC": "-ljemalloc", "MIMALLOC": "-lmimalloc", "TCMALLOC": "-l:libtcmalloc_minimal.so.4"}
LINKINGS = [["-Wl,-z,lazy"], ["-Wl,-z,now", "-fno-plt"], ["-no-pie", "-fno-pic"]]


class SharedAllocators(host.TestCase):
    def test_their_calls_are_served_however_the_program_is_linked(self):
        for name, library in LIBRARIES.items():
            for linking in LINKINGS:
                with self.subTest(name, linking=linking):
                    program = host.program("other_allocators", f"-D{name}", library, *linking)
                    self.assert_status(harness.run([program]), 0)
                    result = harness.launch(program)
                    self.assertEqual((result.stdout, result.report["misuses"]), ("ok\n", []), result.stderr)
                    self.assert_leaked(result, *host.LEAK)
                    self.assertEqual(harness.functions(result.report["leaks"][0])[:2], ["use", "main"])

    def test_a_program_that_looks_for_one_finds_none(self):
        self.assert_finds_the_leak(harness.launch(host.program("other_allocators")))

    def test_a_program_with_heaps_of_its_own_is_unharmed_and_not_checked(self):
        result = harness.launch(host.program("other_allocators", "-DMIMALLOC", "-DHEAPS", "-lmimalloc"))
        self.assertEqual((result.stdout, host.unchecked(result)), ("ok\n", ["own-malloc"]), result.stderr)

    def test_one_that_a_plugin_calls_is_not_checked_even_if_it_was_unloaded(self):
        (source := self.folder / "plugin.c").write_text("void *scalable_malloc(long);\nvoid *use(void) { return scalable_malloc(8); }\n")
        plugin = harness.compile_program(source, "-shared", "-fPIC", "-l:libtbbmalloc.so.2", output=self.folder / "plugin.so")
        for ending in ("pass", "_ctypes.dlclose(plugin._handle)"):
            script = f"import ctypes, _ctypes; plugin = ctypes.CDLL('{plugin}'); plugin.use(); {ending}"
            self.assertEqual(host.unchecked(harness.launch("python3", "-c", script)), ["own-malloc"])


@harness.needs("valgrind")
class UnderValgrind(host.TestCase):
    def test_it_finds_no_error_of_ours_and_the_program_is_not_checked(self):
        result = harness.launch("valgrind", "-q", "--error-exitcode=1", *host.steps("keep leak fork_and_wait say=ok"))
        self.assert_status(result, harness.NOT_CHECKED)
        self.assertEqual((result.stdout, host.unchecked(result)), ("ok\n", ["valgrind"] * 2))


class Pools(host.TestCase):
    def setting(self, *options, **how):
        return harness.launch("sh", "-c", 'echo "$PYTHONMALLOC"', options=options, **how).stdout.strip()

    def test_they_are_turned_off_unless_the_user_says_otherwise(self):
        self.assertEqual(self.setting(), "malloc")
        self.assertEqual(self.setting("--keep-pools"), "")
        self.assertEqual(self.setting("--reclaim"), "")
        self.assertEqual(self.setting(env={"PYTHONMALLOC": "debug"}), "debug")

    def test_a_python_object_with_one_reference_too_many_is_found(self):
        script = "import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(bytes(300)))"
        sizes = [leak["bytes"] for leak in harness.launch("python3", "-c", script).report["leaks"]]
        self.assertIn(333, sizes)
