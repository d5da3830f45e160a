"""Checks that the package's binaries ask nothing more of a system than they promise, and bring nothing into it."""

import re
from collections.abc import Iterator
from pathlib import Path

from systems import host

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux-[\w-]+\.so\.\d")
OLDEST_GLIBC = {"lib/libleaksweep.so": (2, 28), "bin/leaksweep": (2, 31)}


def _dependency_faults(file: Path, oldest: tuple[int, int]) -> Iterator[str]:
    dynamic = host.output_of("readelf", "--wide", "--dynamic", "--version-info", file)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    if "libc.so.6" not in needed:
        yield "does not need libc.so.6"
    yield from (f"needs {library}" for library in needed if not GLIBC.fullmatch(library))
    yield from (f"has a {tag}" for tag in re.findall(r"\((RPATH|RUNPATH|TEXTREL)\)", dynamic))
    for version in re.findall(r"Name: (\S+)", dynamic.partition("Version needs section")[2]):
        numbered = re.fullmatch(r"GLIBC_(\d+)\.(\d+)[.\d]*", version)
        if not numbered or (int(numbered[1]), int(numbered[2])) > oldest:
            yield f"needs {version}, which glibc {oldest[0]}.{oldest[1]} does not promise"


def _defined(*arguments: host.Word) -> set[str]:
    lines = [line.split() for line in host.output_of("nm", "--defined-only", "--extern-only", *arguments).splitlines()]
    # A symbol of kind A is the name of a version.
    return {words[2].partition("@")[0] for words in lines if len(words) == 3 and words[1] != "A"}


def _export_faults(library: Path, build: Path) -> Iterator[str]:
    """All that the library means to export is defined in preload/interpose, or is an alias made there."""
    objects = sorted(build.glob("preload/CMakeFiles/leaksweep_preload.dir/**/*.o"))
    exported = _defined("--dynamic", library)
    if "malloc" not in exported:
        yield "does not export malloc"
    yield from (f"exports {symbol}, which is not its own" for symbol in sorted(exported - _defined(*objects)))


def faults(prefix: Path, build: Path) -> Iterator[str]:
    for name, oldest in OLDEST_GLIBC.items():
        yield from (f"{name} {fault}" for fault in _dependency_faults(prefix / name, oldest))
    yield from (f"lib/libleaksweep.so {fault}" for fault in _export_faults(prefix / "lib/libleaksweep.so", build))
