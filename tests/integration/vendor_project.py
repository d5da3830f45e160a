"""Builds the programs of tests/programs/ci, which use a third party's library."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

from harness import PROGRAMS, run, scratch_folder


def build(source, *flags, folder=None, compiler="cc", edit=lambda text: text, strip_vendor=False):
    """Copies the sources to a folder, edits them and builds them there. Returns the program."""
    folder = folder or scratch_folder()
    (folder / "lib").mkdir(parents=True, exist_ok=True)
    for name in (source, "vendor.c", "vendor.h"):
        (folder / name).write_text(edit((PROGRAMS / "ci" / name).read_text()))
    shutil.copy(PROGRAMS / "case.h", folder)
    common = ["-w", "-pthread", "-D_GNU_SOURCE", *flags]
    library = [compiler, *common, "-shared", "-fPIC", "vendor.c", "-o", "lib/libvendor.so"]
    subprocess.run(library + ["-s"] * strip_vendor, cwd=folder, check=True)
    program = folder / source.partition(".")[0]
    if source.endswith(".cc"):
        compiler = {"cc": "c++", "clang": "clang++"}[compiler]
    link = ["-Llib", "-lvendor", "-Wl,-rpath,$ORIGIN/lib"]
    subprocess.run([compiler, *common, source, "-o", program, *link], cwd=folder, check=True)
    return program


built = functools.cache(build)


def under_another_libc():
    """The words that run a program on a libc with another path and build id, and so with no debug symbols."""
    libc = run(["cc", "-print-file-name=libc.so.6"]).stdout.strip()
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run(["readelf", "-n", libc]).stdout)[1])
    other = Path(libc).read_bytes().replace(build_id, build_id[::-1]).replace(b".gnu_debuglink", b".no_debug_link")
    folder = scratch_folder()
    (folder / "libc.so.6").write_bytes(other)
    return "env", f"LD_LIBRARY_PATH={folder}"


def with_status(result, status):
    """The sizes of the leaks that have this status."""
    return sorted(leak["bytes"] for leak in result.report["leaks"] if leak["status"] == status)
