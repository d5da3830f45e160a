"""Builds the programs of tests/programs/ci, which use a third party's library."""

import functools
import shutil
import subprocess

from harness import PROGRAMS, scratch_folder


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


def with_status(result, status):
    """The sizes of the leaks that have this status."""
    return sorted(leak["bytes"] for leak in result.report["leaks"] if leak["status"] == status)
