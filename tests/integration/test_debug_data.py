"""Debug data as distributions ship it gives the frames and ids of a plain build, or the report says what is lost."""

import functools
import lzma
import os
import shutil
import struct
import subprocess

import harness

COMPILERS = [compiler for compiler in ("cc", "clang") if shutil.which(compiler)]
ZSTD_MAGIC, COMPRESSION_HEADER_SIZE = b"\x28\xb5\x2f\xfd", 24


def output_of(*command, **how):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **how).stdout


def elfutils_reads_packages():
    return int(output_of("pkg-config", "--modversion", "libdw").split(".")[1]) >= 191


def leaks_of(result):
    """Each leak's id, and what is known of the program's own frames."""
    keys = "function", "line", "inlined"
    return sorted(
        (leak["id"], [[frame[key] for key in keys] for frame in leak["stack"] if frame["own"]])
        for leak in result.report["leaks"]
    )


@functools.cache
def original(source, *flags, compiler="cc"):
    """Builds bin/app from two units in obj/. Its debug data names the build folder ".", as a distribution's does."""
    folder = harness.scratch_folder()
    for name in "bin", "obj":
        (folder / name).mkdir()
    common = ["-O2", "-g", "-w", "-pthread", "-D_GNU_SOURCE", f"-fdebug-prefix-map={folder}=.", *flags]
    objects = {"obj/vendor.o": "vendor.c", "obj/shapes.o": source}
    for output, name in objects.items():
        path = harness.PROGRAMS / "ci" / name
        output_of(compiler, *common, "-I", harness.PROGRAMS, "-c", path, "-o", output, cwd=folder)
    output_of(compiler, *common, *objects, "-lstdc++", "-o", "bin/app", cwd=folder)
    return folder / "bin" / "app"


@functools.cache
def expected(source, *flags, compiler="cc"):
    return leaks_of(harness.launch(original(source, *flags, compiler=compiler)))


def section_of(file, name):
    """The offsets in the file of a section's header and of its content."""
    image = file.read_bytes()
    (table,), (size, count, names) = struct.unpack_from("<Q", image, 40), struct.unpack_from("<3H", image, 58)
    headers = [(at, *struct.unpack_from("<I20xQ", image, at)) for at in range(table, table + size * count, size)]
    wanted = name.encode() + b"\0"
    return next((at, start) for at, label, start in headers if image.startswith(wanted, headers[names][2] + label))


def overwrite(file, offset, content):
    with file.open("r+b") as stream:
        stream.seek(offset)
        stream.write(content)


def truncate_section(file, name, size):
    overwrite(file, section_of(file, name)[0] + 32, struct.pack("<Q", size))


def claim_size(file, name, size):
    """Changes what a compressed section says that it unpacks to."""
    overwrite(file, section_of(file, name)[1] + 8, struct.pack("<Q", size))


class DebugDataTest(harness.TestCase):
    def moved(self, source, *flags, compiler="cc"):
        program = original(source, *flags, compiler=compiler)
        folder = harness.scratch_folder() / "moved"
        shutil.copytree(program.parents[1], folder)
        return folder / "bin" / "app"

    def separate(self, program):
        debug_file = program.parent / ".debug" / "app.debug"
        debug_file.parent.mkdir()
        output_of("objcopy", "--only-keep-debug", program, debug_file)
        output_of("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)
        return debug_file

    def compress(self, file, method):
        if method not in output_of("objcopy", "--help"):
            self.skipTest(f"needs an objcopy with {method}")
        output_of("objcopy", f"--compress-debug-sections={method}", file)

    def assert_read(self, program, leaks):
        result = harness.launch(program)
        self.assertEqual(leaks_of(result), leaks)
        self.assertNotIn(f"{program}, which", result.stderr)

    def assert_noted(self, program, words, has_symbols=True):
        """The report says what is lost, and still has the functions of the symbol table."""
        result = harness.launch(program, timeout=20)
        self.assert_status(result, harness.LEAKS_FOUND)
        self.assertIn(f"{program}, which has {words}", result.stderr)
        if has_symbols:
            self.assertIn("recurse", result.stderr)


class SplitDwarf(DebugDataTest):
    def pack(self, program, tool):
        objects = program.parents[1] / "obj"
        # llvm-dwp 14 never ends on some of gcc's DWARF 5.
        output_of(tool, "-o", f"{program}.dwp", *sorted(objects.glob("*.dwo")), timeout=20)
        shutil.rmtree(objects)

    def split(self):
        program = self.moved("shapes.c", "-gdwarf-4", "-gsplit-dwarf")
        return program, program.parents[1] / "obj" / "shapes.dwo"

    def test_dwo_files_move_with_the_build_tree(self):
        for compiler in COMPILERS:
            for source, version in ("shapes.c", "-gdwarf-4"), ("shapes.cc", "-gdwarf-5"):
                with self.subTest(compiler=compiler, version=version):
                    program = self.moved(source, version, "-gsplit-dwarf", compiler=compiler)
                    self.assert_read(program, expected(source, version, compiler=compiler))

    def test_dwo_files_of_a_stripped_program(self):
        program, _ = self.split()
        self.separate(program)
        self.assert_read(program, expected("shapes.c", "-gdwarf-4"))

    def assert_package(self, program, package, leaks):
        if elfutils_reads_packages():
            self.assert_read(program, leaks)
        else:
            self.assert_noted(program, f"split DWARF in {package}, but reading that takes elfutils 0.191", has_symbols=False)

    @harness.needs("llvm-dwp", "pkg-config")
    def test_a_package(self):
        for compiler in COMPILERS:
            for source, version in ("shapes.c", "-gdwarf-4"), ("shapes.cc", "-gdwarf-5"):
                with self.subTest(compiler=compiler, version=version):
                    program = self.moved(source, version, "-gsplit-dwarf", compiler=compiler)
                    self.pack(program, "llvm-dwp")
                    self.assert_package(program, f"{program}.dwp", expected(source, version, compiler=compiler))

    @harness.needs("dwp", "pkg-config")
    def test_a_package_beside_the_stripped_program_or_its_debug_file(self):
        program, _ = self.split()
        self.pack(program, "dwp")
        debug_file = self.separate(program)
        self.assert_package(program, f"{program}.dwp", expected("shapes.c", "-gdwarf-4"))
        os.rename(f"{program}.dwp", f"{debug_file}.dwp")
        self.assert_package(program, f"{debug_file}.dwp", expected("shapes.c", "-gdwarf-4"))

    def test_a_missing_file(self):
        program, dwo = self.split()
        dwo.unlink()
        self.assert_noted(program, f"split DWARF in {dwo}, but that was not found")

    def test_a_file_of_another_build(self):
        program, dwo = self.split()
        shutil.copy(dwo.with_name("vendor.dwo"), dwo)
        self.assert_noted(program, f"split DWARF in {dwo}, but that is of another build")

    def test_a_fifo_is_not_waited_for(self):
        program, dwo = self.split()
        dwo.unlink()
        os.mkfifo(dwo)
        self.assert_noted(program, f"split DWARF in {dwo}, but that is not a regular file")

    def test_a_file_that_claims_a_terabyte(self):
        program, dwo = self.split()
        self.compress(dwo, "zlib")
        claim_size(dwo, ".debug_info.dwo", 1 << 40)
        self.assert_noted(program, f"split DWARF in {dwo}, but that has sections that unpack to over 256 MiB")


class Sections(DebugDataTest):
    def test_zstd_in_the_program(self):
        program = self.moved("shapes.cc", "-gdwarf-5")
        self.compress(program, "zstd")
        start = section_of(program, ".debug_info")[1] + COMPRESSION_HEADER_SIZE
        self.assertTrue(program.read_bytes().startswith(ZSTD_MAGIC, start))
        self.assert_read(program, expected("shapes.cc", "-gdwarf-5"))

    def test_zstd_in_the_debug_file_of_a_split_program(self):
        program = self.moved("shapes.c", "-gdwarf-4", "-gsplit-dwarf")
        self.compress(self.separate(program), "zstd")
        self.assert_read(program, expected("shapes.c", "-gdwarf-4"))

    def test_truncated_ones(self):
        cases = [("none", 99, "an unreadable unit in .debug_info")]
        cases += [(method, size, "an unreadable .debug_info section") for method in ("zlib", "zstd") for size in (9, 99)]
        for method, size, words in cases:
            with self.subTest(method=method, size=size):
                program = self.moved("shapes.c", "-gdwarf-4")
                self.compress(program, method)
                truncate_section(program, ".debug_info", size)
                self.assert_noted(program, words)

    def test_one_that_claims_a_terabyte(self):
        program = self.moved("shapes.c", "-gdwarf-4")
        debug_file = self.separate(program)
        self.compress(debug_file, "zstd")
        claim_size(debug_file, ".debug_str", 1 << 40)
        self.assert_noted(program, f"its DWARF in {debug_file}, but that has sections that unpack to over 256 MiB")

    @harness.needs("dwz")
    def test_a_missing_shared_file(self):
        program = self.moved("shapes.c", "-gdwarf-4")
        shutil.copy(program, program.with_name("twin"))
        output_of("dwz", "-m", "shared.debug", "-M", "gone.debug", program, "twin", cwd=program.parent)
        self.assert_noted(program, "shared DWARF in gone.debug, but that is missing")


class MiniDebugInfo(DebugDataTest):
    def with_debug_data(self, pack, *flags):
        """A stripped program, whose .gnu_debugdata is made from a file with the symbols that it does not export."""
        program = self.moved("shapes.c", *flags)
        mini = program.with_name("mini")
        exported = output_of("nm", "--dynamic", "--defined-only", "--format=posix", program).splitlines()
        output_of("objcopy", "--only-keep-debug", program, mini)
        output_of("objcopy", "--strip-debug", *(f"--strip-symbol={line.split()[0]}" for line in exported), mini)
        mini.write_bytes(pack(mini.read_bytes()))
        output_of("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={mini}", program)
        return program

    def test_it_stands_in_for_the_symbol_table(self):
        for flags in [], ["-rdynamic"]:
            with self.subTest(flags):
                self.assert_read(self.with_debug_data(lzma.compress, *flags), expected("shapes.c", "-g0", *flags))

    def test_damage(self):
        damages = {
            "truncated": lambda image: lzma.compress(image)[:200],
            "not packed": lambda image: image,
            "no ELF file": lambda image: lzma.compress(image[1:]),
            "empty": lambda image: lzma.compress(b""),
        }
        for name, pack in damages.items():
            with self.subTest(name):
                self.assert_noted(self.with_debug_data(pack), "an unreadable .gnu_debugdata section", has_symbols=False)

    @harness.slow
    def test_a_bomb(self):
        program = self.with_debug_data(lambda image: lzma.compress(image + bytes(257 << 20), preset=0))
        self.assert_noted(program, "a .gnu_debugdata section that takes over 256 MiB to unpack", has_symbols=False)
