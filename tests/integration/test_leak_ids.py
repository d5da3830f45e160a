"""A leak's id, and its entry in a baseline, outlive a rebuild."""

from harness import LEAKS_FOUND, TestCase, compile_program, functions, launch, needs, run, slow
from vendor_project import build, built, under_another_libc, with_status

DEBUG = ("-g", "-O0")
OPTIMISED = [
    ("-g", "-O2"),
    ("-g", "-O3", "-flto", "-fno-plt"),
    ("-g", "-Os", "-no-pie", "-D_FORTIFY_SOURCE=2", "-fcf-protection", "-Wl,-z,ibtplt"),
]


def ids(program, *arguments, **how):
    leaks = launch(program, *arguments, **how).report["leaks"]
    return {leak["bytes"]: leak["id"] for leak in leaks}


class LeakIds(TestCase):
    def test_every_leak_has_its_own(self):
        for source, count in ("shapes.c", 13), ("shapes.cc", 8):
            self.assertEqual(len(set(ids(built(source, *DEBUG)).values())), count)

    def test_they_are_the_same_in_every_release(self):
        self.assertEqual(ids(built("client.c", *DEBUG)), {40: "b0505f6a"})

    def test_they_survive_optimisation(self):
        for source in "shapes.c", "shapes.cc":
            for flags in OPTIMISED:
                with self.subTest(source=source, flags=flags):
                    self.assertEqual(ids(built(source, *flags)), ids(built(source, *DEBUG)))

    @needs("clang", "clang++")
    def test_they_survive_another_compiler(self):
        for source in "shapes.c", "shapes.cc":
            with self.subTest(source=source):
                self.assertEqual(ids(built(source, "-g", "-O2", compiler="clang")), ids(built(source, *DEBUG)))

    def test_they_do_not_depend_on_debug_information(self):
        for source in "shapes.c", "shapes.cc":
            expected = ids(built(source, *DEBUG))
            self.assertEqual(ids(built(source, "-O0")), expected)
            self.assertEqual(ids(built(source, *DEBUG), options=["--libc-lines"]), expected)

    def test_they_survive_another_libc_without_debug_symbols(self):
        program = built("shapes.c", "-g", "-O2")
        self.assertEqual(ids(*under_another_libc(), program), ids(program))

    def test_they_survive_moved_lines_and_a_new_name(self):
        program = build("shapes.c", *DEBUG, edit=lambda text: text.replace("{\n", "{\n\n\n"))
        self.assertEqual(ids(program.rename(program.with_name("renamed"))), ids(built("shapes.c", *DEBUG)))

    def test_a_stripped_library_keeps_them_when_it_is_rebuilt(self):
        before, after = (built("client.c", "-g", level, strip_vendor=True) for level in ("-O0", "-O2"))
        self.assertEqual(ids(before, "buffer"), ids(after, "buffer"))

    @needs("pkg-config")
    def test_they_survive_a_header_that_calls_another_function_when_optimising(self):
        source = self.write("glib.c", "#include <glib.h>\nlong *volatile sink;\n"
                                      "int main(void) { sink = g_new(long, 1); sink = 0; }\n")
        flags = run(["pkg-config", "--cflags", "--libs", "glib-2.0"]).stdout.split()
        before, after = (ids(compile_program(source, level, *flags)) for level in ("-O0", "-O2"))
        self.assertEqual((list(before), after), ([8], before))

    def test_two_calls_in_one_function_differ(self):
        both = ids(built("client.c", *DEBUG), "earlier", "later")
        self.assertEqual(len(set(both.values())), 3)
        self.assertEqual(ids(built("client.c", "-g", "-O2"), "earlier", "later"), both)


class BaselinesAcrossBuilds(TestCase):
    def assert_interchangeable(self, one, other, *arguments):
        for index, (writer, reader) in enumerate([(one, other), (other, one)]):
            options = ["--baseline", self.folder / f"{index}.baseline"]
            self.assert_status(launch(writer, *arguments, options=[*options, "--update-baseline"]), 0)
            self.assert_status(launch(reader, *arguments, options=options), 0)

    def test_an_optimised_build_without_debug_information(self):
        for source in "shapes.c", "shapes.cc":
            with self.subTest(source=source):
                self.assert_interchangeable(built(source, *DEBUG), built(source, "-O2"))

    def test_a_library_that_is_stripped_in_one_build(self):
        self.assert_interchangeable(built("client.c", *DEBUG), built("client.c", "-g", "-O2", strip_vendor=True))

    def test_tail_calls_behind_a_function_pointer(self):
        self.assert_interchangeable(*(compile_program("ci/table.c", level) for level in ("-O0", "-O2")))

    def test_missing_frames_do_not_hide_a_new_leak(self):
        options = ["--baseline", self.folder / "baseline"]
        launch(built("client.c", "-O2"), options=[*options, "--update-baseline"])
        for arguments, known in (["same-size"], [40]), (["new-caller"], [40]), (["fixed", "same-size"], []):
            with self.subTest(arguments=arguments):
                result = launch(built("client.c", *DEBUG), *arguments, options=options)
                self.assert_status(result, LEAKS_FOUND)
                self.assertEqual((with_status(result, "new"), with_status(result, "known")), ([40], known))

    def test_a_stripped_program_is_known_by_its_addresses(self):
        program = built("client.c", "-O0", "-s")
        options = ["--baseline", self.folder / "baseline"]
        launch(program, "fixed", "earlier", options=[*options, "--update-baseline"])
        self.assert_status(launch(program, "fixed", "earlier", options=options), 0)
        self.assert_status(launch(program, "fixed", "later", options=options), LEAKS_FOUND)

    def test_leaks_that_one_build_cannot_tell_apart_add_up(self):
        self.assert_interchangeable(*(compile_program("ci/table.c", level, "-DSECOND=9") for level in ("-O0", "-O2")))


class CxxProjectAcrossBuilds(TestCase):
    # An argument that adds a leak, and a function on that leak's stack.
    ADDED = {"map": "fill_shelf", "lambda": "run_jobs", "twin": "warm_sellers", "inlined-twin": "count_",
             "ring": "refund", "instance": "make_ring"}

    def assert_each_accepts_the_others(self, *builds):
        programs = {build: compile_program("ci/registry.cc", "-std=c++17", *build[1:], compiler=build[0])
                    for build in builds}
        for writer in builds:
            options = ["--baseline", self.folder / "".join(writer)]
            written = launch(programs[writer], options=[*options, "--update-baseline"])
            for reader, program in programs.items():
                with self.subTest(writer=writer, reader=reader):
                    result = launch(program, options=options)
                    self.assert_status(result, 0)
                    self.assertEqual(sum(with_status(result, "known")), written.leaked[1])
                    self.assertEqual(result.report["baseline_stale"], [])
                    for argument, function in self.ADDED.items():
                        leaks = launch(program, argument, options=options).report["leaks"]
                        new = [" ".join(functions(leak)) for leak in leaks if leak["status"] == "new"]
                        self.assertEqual([function in stack for stack in new], [True], (argument, new))

    def test_gcc_with_and_without_optimisation(self):
        self.assert_each_accepts_the_others(("c++", "-O0"), ("c++", "-O2"))

    @slow
    @needs("clang++")
    def test_gcc_and_clang(self):
        self.assert_each_accepts_the_others(*((name, level) for name in ("c++", "clang++") for level in ("-O0", "-O2")))
