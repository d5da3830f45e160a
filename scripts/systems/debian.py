"""Makes Debian root file systems, from the mirror that this machine uses."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from systems import host

# What a shell script and the tests' harness take for granted.
BASICS = "base-files base-passwd bash dash coreutils diffutils findutils grep sed mawk gzip tar util-linux mount " \
    "procps libc-bin python3 perl".split()


def mirror() -> str:
    if chosen := os.environ.get("LEAKSWEEP_MIRROR"):
        return chosen
    found = host.output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not found:
        raise host.Failure("apt knows no Debian mirror: run apt-get update, or name one in LEAKSWEEP_MIRROR")
    return found[0]


def bootstrap(root: Path, suite: str, packages: Sequence[str], *options: str) -> None:
    host.install("systems")
    # Its mounts end with the namespace, however it ends.
    host.output_of(
        "unshare", "--mount", "mmdebstrap", "--mode=root", f"--include={','.join(packages)}",
        '--aptopt=Acquire::Retries "3"', *options, suite, root, f"deb {mirror()} {suite} main",
    )  # fmt: skip


def unpack(root: Path, suite: str, architecture: str, packages: Sequence[str]) -> None:
    """Runs none of the packages' scripts, so it is quick, and works for any architecture."""
    bootstrap(root, suite, [*BASICS, *packages], "--variant=extract", f"--arch={architecture}")
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    for name, program in {"awk": "mawk", "cc": "gcc", "c++": "g++"}.items():
        if (root / "usr/bin" / program).exists():
            (root / "usr/bin" / name).symlink_to(program)
    _make_links_relative(root)


def _make_links_relative(root: Path) -> None:
    """A linker outside the root would follow an absolute link to this machine's own library."""
    for link in [*root.glob("usr/lib/*-linux-gnu/*"), *root.glob("lib64/*")]:
        if link.is_symlink() and (target := os.readlink(link)).startswith("/"):
            link.unlink()
            link.symlink_to(os.path.relpath(f"{root}{target}", link.parent.resolve()))
