"""A recording from aarch64 gives the lines and the ids that the same source gives here."""

import functools
import json
import re
import struct
import subprocess

import harness

SOURCE = harness.PROGRAMS / "reports" / "tail_calls.c"
END, PROCESS, MODULE, FRAMES, SITES, GROUPS = 1, 3, 4, 5, 6, 7
EXITED, NONE = 1, 0xFFFFFFFF
CLANG = ("clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld")
GCC = ("aarch64-linux-gnu-gcc",)


def output_of(*command, **how):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **how).stdout


def build(*command, libraries=()):
    folder = harness.scratch_folder()
    output_of(*command, "-g", "-DLIBRARY", "-shared", "-fPIC", SOURCE, *libraries, "-o", "libtail.so", cwd=folder)
    output_of(*command, "-g", SOURCE, "-L.", "-ltail", *libraries, "-Wl,-rpath,$ORIGIN", "-o", "app", cwd=folder)
    return folder / "app"


def cross_build(compiler, *flags):
    """The program is never run, so all that it needs of libc is a name to link with."""
    folder = harness.scratch_folder()
    (folder / "libc.c").write_text("void *malloc(unsigned long size) { return 0; }\n")
    output_of(*compiler, "-nostdlib", "-shared", "libc.c", "-o", "libc.so.6", cwd=folder)
    common = "-O2", "-nostdlib", "-Wl,--build-id,--entry=0"
    return build(*compiler, *common, *flags, libraries=[folder / "libc.so.6"])


def frames_in_main(program):
    """For each call, its return address less one."""
    code = output_of("llvm-objdump", "--disassemble-symbols=main", "--no-show-raw-insn", program)
    return [int(address, 16) + 3 for address in re.findall(r"^ *(\w+):\s+blr?\s", code, re.MULTILINE)]


def record(tag, payload):
    return struct.pack("<IIQ", tag, 0, len(payload)) + payload + bytes(-len(payload) % 8)


def module_record(path):
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", output_of("readelf", "-n", path))[1])
    return record(MODULE, struct.pack("<II32s", len(build_id), 0, build_id) + bytes(path) + b"\0")


def recording(program):
    """What the library would write: each call in main has lost one block, and left no other frame."""
    frames = frames_in_main(program)
    indices = range(len(frames))
    content = b"".join([
        b"\x89LEAKS\r\n" + struct.pack("<II", 1, 0),
        record(PROCESS, struct.pack("<6IQ", 2, 1, EXITED, 0, 0, 0, 0) + (bytes(program) + b"\0") * 2),
        module_record(program),
        module_record(program.with_name("libtail.so")),
        record(FRAMES, struct.pack(f"<{len(frames)}Q", *frames)),
        record(SITES, b"".join(struct.pack("<IH58x", index, 1) for index in indices)),
        record(GROUPS, b"".join(struct.pack("<4I2Q", index, index, NONE, 0, 1, index + 1) for index in indices)),
    ])
    checksum = 0
    for (word,) in struct.iter_unpack("<Q", content):
        checksum = (((checksum << 27 | checksum >> 37) ^ word) * 0x9E3779B97F4A7C15 + 1) % 2**64
    return content + record(END, struct.pack("<Q", checksum))


def leaks_of(report):
    """By size, each leak's id and its line in main."""
    return {
        leak["bytes"]: (leak["id"], next(frame["line"] for frame in leak["stack"] if frame["function"] == "main"))
        for leak in report["leaks"]
    }


@functools.cache
def native_leaks():
    """Without optimisation every function has a frame, so these ids owe nothing to a decoder."""
    return leaks_of(harness.launch(build("cc", "-O0")).report)


@harness.needs("llvm-objdump")
class Aarch64(harness.TestCase):
    def assert_as_native(self, compiler, *flags, uses):
        """`uses` matches the instructions that the flags are meant to bring about."""
        program = cross_build(compiler, *flags)
        self.assertRegex(output_of("llvm-objdump", "-d", "--mattr=+v8.5a", program), uses)
        result = harness.leaksweep("report", "--format=json", self.write("arm.leaks", recording(program)))
        self.assert_status(result, harness.LEAKS_FOUND)
        self.assertEqual(sorted(native_leaks()), [1, 2, 3, 4, 5, 6])
        self.assertEqual(leaks_of(json.loads(result.stdout)), native_leaks())

    @harness.needs("clang", "ld.lld")
    def test_clang(self):
        self.assert_as_native(CLANG, uses=r"\sb\s.*<malloc@plt>")

    @harness.needs("clang", "ld.lld")
    def test_stubs_that_authenticate(self):
        self.assert_as_native(CLANG, "-mbranch-protection=standard", "-Wl,-z,pac-plt", uses="autia1716")

    @harness.needs(*GCC)
    def test_gcc(self):
        self.assert_as_native(GCC, uses=r"\sb\s.*<malloc@plt>")

    @harness.needs(*GCC)
    def test_stubs_with_landing_pads(self):
        flags = "-mbranch-protection=standard", "-fno-pie", "-no-pie", "-Wl,-z,pac-plt"
        self.assert_as_native(GCC, *flags, uses=r"br\s+x17\n(.*\n){0,2}.*bti\s+c\n.*adrp\s+x16")

    @harness.needs(*GCC)
    def test_calls_through_the_got(self):
        self.assert_as_native(GCC, "-fno-plt", uses=r"(?s)\sblr\s.*\sbr\s")
