"""The systems by name: where each runs a command, and how a program is compiled for it."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Protocol

from systems import cross, debian, host, machine
from systems.container import Container, Sandbox
from systems.host import Word
from systems.machine import Machine

EMULATION_SLOWDOWN = 5


class Place(Protocol):
    def run(self, command: Sequence[Word], shares: Sequence[Path], directory: Path) -> int:
        """Runs a command that sees the shares at their own paths, and returns its status."""


class Here:
    def run(self, command: Sequence[Word], shares: Sequence[Path], directory: Path) -> int:
        return subprocess.call(command, cwd=directory)


@dataclass(frozen=True)
class Compiler:
    place: Place
    prefix: str = ""  # before gcc and g++
    flags: Sequence[str] = ()


@dataclass(frozen=True)
class System:
    summary: str
    place: Place
    compiler: Callable[[], Compiler]
    architecture: str = "x86_64"
    slowdown: int = 1
    workshop: Optional[Container] = None  # with all that a build and its tests need
    toolchain: Optional[Callable[[], Path]] = None


# What a build from source links with, and the allocators that some cases do.
LIBRARIES = [
    *(package for package in host.packages_for("build") if package.endswith("-dev")),
    *debian.if_offered("libjemalloc-dev libmimalloc-dev libtcmalloc-minimal4 libtbbmalloc2 libtbb2".split()),
]


def _debian(name: str, suite: str, summary: str) -> System:
    container = Container(name, suite, ["gcc", "g++", *LIBRARIES])
    tools = debian.if_offered([*host.packages_for("build", "test"), "libclang-rt-dev", "libtbb2"])
    workshop = Container(f"{name}-workshop", suite, tools, configured=True)
    return System(summary, container, lambda: Compiler(container), workshop=workshop)


def _glibc(version: str) -> System:
    packages = [f"sysroot_linux-64={version}", "gxx_impl_linux-64=12"]

    def make(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise host.Failure(f"glibc {version} comes from conda-forge, which takes micromamba")
        with tempfile.TemporaryDirectory() as downloads:
            create = ["create", "--yes", "--root-prefix", downloads, "--override-channels", "--channel=conda-forge"]
            host.output_of("micromamba", *create, "--always-copy", "--prefix", folder / "env", *packages)

    def compiler() -> Compiler:
        prefix = host.cached(f"glibc-{version}", packages, make) / "env"
        libraries = prefix / "x86_64-conda-linux-gnu/sysroot/lib64"
        # An RPATH, unlike a RUNPATH, also serves what the preloaded library needs.
        flags = f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath={libraries}"
        return Compiler(Here(), f"{prefix}/bin/x86_64-conda-linux-gnu-", [flags])

    return System(f"this machine, with the cases linked against glibc {version}", Here(), compiler)


def _aarch64(name: str, suite: str, summary: str, libstdcxx: str) -> System:
    packages = [*LIBRARIES, "libcmocka-dev", libstdcxx, "gdb", "strace"]
    board = Machine(name, suite, machine.AARCH64, packages)
    return System(summary, board, lambda: _cross_compiler(board), "aarch64", EMULATION_SLOWDOWN,
                  toolchain=lambda: cross.toolchain_file(board.folder() / "root"))


def _cross_compiler(board: Machine) -> Compiler:
    host.install("cross")
    flags = [f"--sysroot={board.folder() / 'root'}", "-mbranch-protection=standard"]
    return Compiler(Here(), f"{cross.TRIPLET}-", flags)


def systems() -> dict[str, System]:
    debian_11 = _debian("debian-11", "bullseye", "glibc 2.31")
    debian_12 = _debian("debian-12", "bookworm", "glibc 2.36")
    assert isinstance(debian_12.place, Container)
    old_kernel = Machine("linux-5.10", "bullseye", machine.X86_64, LIBRARIES)
    aarch64 = _aarch64("aarch64", "bookworm", "Debian 12 for arm64, emulated", "libstdc++-12-dev")
    signing = Machine("aarch64-debian-13", "trixie", machine.AARCH64, LIBRARIES)
    return {
        "glibc-2.28": _glibc("2.28"),
        "glibc-2.34": _glibc("2.34"),
        "debian-11": debian_11,
        "debian-12": debian_12,
        "debian-13": _debian("debian-13", "trixie", "glibc 2.41"),
        "debian-unstable": _debian("debian-unstable", "unstable", "the newest glibc"),
        "linux-5.10": System("Debian 11 with its own kernel and cgroup v2, emulated", old_kernel, debian_11.compiler,
                             slowdown=EMULATION_SLOWDOWN),
        "gvisor": System("Debian 12 under gVisor", Sandbox(debian_12.place), debian_12.compiler),
        "aarch64": aarch64,
        "aarch64-debian-13": System("the same for Debian 13, whose programs sign their return addresses", signing,
                                    aarch64.compiler, "aarch64", EMULATION_SLOWDOWN),
    }
