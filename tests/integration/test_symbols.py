"""Functions, files and lines, from every compiler and every place where debug information is kept."""

import json
import os
import shutil
import subprocess

import harness

INLINED = harness.PROGRAMS / "reports" / "inlined.c"
WIDGETS = harness.PROGRAMS / "reports" / "widgets.cc"
FORGET = harness.PROGRAMS / "reports" / "forget.rs"
RUSTC = shutil.which("rustc")


def marked_line(source, function):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// in {function}"))


def tool(*command, **how):
    subprocess.run(command, check=True, **how)


class SymbolTest(harness.TestCase):
    def build(self, *flags, source=INLINED, compiler=None, name="app"):
        return harness.compile_program(source, *flags, compiler=compiler, output=self.folder / name)

    def first_leak(self, program, *options):
        result = harness.launch(program, options=options, cwd=self.folder)
        self.assert_status(result, harness.LEAKS_FOUND)
        return result.report["leaks"][0]

    def assert_lines(self, leak):
        names = ["node_new", "load_config", "main"]
        found = [(frame["function"], frame["file"], frame["line"], frame["inlined"]) for frame in leak["stack"][:3]]
        self.assertEqual(found, [(name, str(INLINED), marked_line(INLINED, name), name == "node_new") for name in names])


class Compilers(SymbolTest):
    def test_gcc(self):
        for index, flags in enumerate(["-O0", "-O2", "-flto", "-gdwarf-4", "-gz", "-no-pie", "-gsplit-dwarf"]):
            with self.subTest(flags):
                self.assert_lines(self.first_leak(self.build(flags, name=f"app{index}")))

    @harness.needs("clang", "ld.lld")
    def test_clang(self):
        for index, flags in enumerate(["-O0", "-O2", "-flto -fuse-ld=lld", "-gdwarf-4"]):
            with self.subTest(flags):
                self.assert_lines(self.first_leak(self.build(*flags.split(), compiler="clang", name=f"app{index}")))

    def assert_widget(self, compiler):
        leak = self.first_leak(self.build(source=WIDGETS, compiler=compiler))
        self.assertEqual(leak["class"], "shop::widget")
        inlined, local, template = leak["stack"][:3]
        self.assertRegex(inlined["function"], r"^shop::\(anonymous namespace\)::hidden_new")
        self.assertEqual(inlined["line"], marked_line(WIDGETS, "hidden_new"))
        self.assertIn("::clerk::order(int)", local["function"])
        self.assertEqual(template["function"], "void shop::stock<int>(int)")
        # The vector's own frames are passed over.
        self.assertEqual(leak["holds"][0]["frame"]["line"], marked_line(WIDGETS, "order"))

    def test_cxx_from_gcc(self):
        self.assert_widget("c++")

    @harness.needs("clang++")
    def test_cxx_from_clang(self):
        self.assert_widget("clang++")

    def test_rust_in_both_manglings(self):
        if not RUSTC:
            self.skipTest("needs rustc")
        for flags in ([], ["-O", "-Csymbol-mangling-version=v0"]):
            with self.subTest(flags):
                tool(RUSTC, "-g", *flags, FORGET, "-o", self.folder / "app")
                leak = self.first_leak(self.folder / "app")
                own = next(frame for frame in leak["stack"] if frame["own"])
                self.assertEqual(leak["bytes"], 77)
                self.assertEqual(own["function"], "forget::store::forget_rows")
                self.assertEqual(own["line"], marked_line(FORGET, "forget_rows"))


class DebugFiles(SymbolTest):
    def split(self, program, debug_file):
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", "--only-keep-debug", program, debug_file)
        tool("strip", program)

    def test_a_symbol_table_alone_gives_functions(self):
        leak = self.first_leak(self.build("-g0"))
        self.assertEqual(harness.functions(leak)[:2], ["load_config", "main"])
        self.assertIsNone(leak["stack"][0]["line"])

    def test_a_stripped_frame_shows_module_and_offset(self):
        result = harness.launch(self.build("-s"))
        self.assertRegex(result.stderr, r"\n  > app\+0x[0-9a-f]+\n    app\+0x[0-9a-f]+\n\n")

    def test_a_debug_link_with_and_without_a_build_id(self):
        for style in ("sha1", "none"):
            with self.subTest(style):
                program = self.build(f"-Wl,--build-id={style}", name=style)
                debug_file = self.folder / ".debug" / f"{style}.debug"
                self.split(program, debug_file)
                tool("objcopy", f"--add-gnu-debuglink={debug_file}", program)
                self.assert_lines(self.first_leak(program))

    def test_a_debug_dir_is_searched_whatever_the_names_in_it(self):
        program = self.build()
        self.split(program, self.folder / "symbols" / "deep" / "anything")
        self.assert_lines(self.first_leak(program, "--debug-dir", "symbols"))

    @harness.needs("dwz")
    def test_what_dwz_moved_to_a_shared_file(self):
        program = self.build()
        shutil.copy(program, self.folder / "twin")
        tool("dwz", "-m", "shared.debug", "-M", "/moved/shared.debug", "app", "twin", cwd=self.folder)
        self.assert_lines(self.first_leak(program, "--debug-dir", "."))

    def test_a_binary_that_the_command_deletes(self):
        self.build()
        script = self.write("script", "#!/bin/sh\n./app; sleep 0.3; rm app\n")
        script.chmod(0o755)
        self.assert_lines(self.first_leak(script, "--only", "."))

    def test_another_build_at_the_same_path_is_never_used(self):
        for style in ("sha1", "none"):
            with self.subTest(style):
                program = self.build(f"-Wl,--build-id={style}", name=style)
                self.first_leak(program, "-o", "saved.leaks")
                os.replace(self.build("-O0", f"-Wl,--build-id={style}", name=f"other-{style}"), program)
                result = harness.leaksweep("report", "saved.leaks", "--report", "a.json", cwd=self.folder)
                self.assertIn(f"{program}, which has changed since the run", result.stdout)
                frame = json.loads((self.folder / "a.json").read_text())["leaks"][0]["stack"][0]
                self.assertEqual((frame["function"], frame["module"]), (None, style))


class OwnCode(SymbolTest):
    def test_two_builds_of_one_source_share_their_leak(self):
        self.build("-O0", name="one")
        self.build("-O0", "-fno-pie", "-no-pie", name="two")
        result = harness.launch("sh", "-c", "./one; ./two", cwd=self.folder)
        self.assertEqual([leak["blocks"] for leak in result.report["leaks"]], [2])

    def test_a_build_folder_that_is_a_link(self):
        source = self.write("real/inlined.c", INLINED.read_text())
        (self.folder / "real" / "build").mkdir()
        link = self.folder / "link"
        link.symlink_to("real/build")
        tool("cc", "-g", "-I", harness.PROGRAMS, "../inlined.c", "-o", "app", cwd=link, env=os.environ | {"PWD": str(link)})
        self.assertEqual(self.first_leak(link / "app")["stack"][0]["file"], str(source.relative_to(self.folder)))

    def test_the_report_points_at_the_users_line_and_leaves_out_the_start_up(self):
        result = harness.launch(harness.compile_program("example.c", "-O0"), cwd=harness.PROGRAMS)
        self.assertRegex(
            result.stderr,
            r"\n    strdup +libc\.so\.6\n  > parse_port +example\.c:\d+ +char \*copy = strdup\(address\);\n"
            r"    main +example\.c:\d+\n\n",
        )
