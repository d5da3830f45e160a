"""Makes Debian root file systems, from the mirror that this machine uses."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from systems import host

# What a shell script and the tests' harness take for granted.
BASICS = """base-files base-passwd bash dash coreutils diffutils findutils grep sed mawk gzip tar util-linux mount
    procps libc-bin python3 perl""".split()
ALTERNATIVES = {"awk": "mawk", "cc": "gcc", "c++": "g++", "automake": "automake-1.16", "aclocal": "aclocal-1.16"}
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
HOSTS = "127.0.0.1 localhost\n"


def mirror() -> str:
    if chosen := os.environ.get("LEAKSWEEP_MIRROR"):
        return chosen
    found = host.output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not found:
        raise host.Failure("apt knows no Debian mirror: run apt-get update, or name one in LEAKSWEEP_MIRROR")
    return found[0]


def _apt_settings() -> list[str]:
    """What this machine's apt was told about reaching its mirror, which mmdebstrap would not inherit."""
    settings = host.output_of("apt-config", "dump").splitlines()
    return [line for line in settings if line.startswith(("Acquire::Check-", "Acquire::http")) and '""' not in line]


def if_offered(packages: Sequence[str]) -> list[str]:
    """As patterns, which apt passes over in a release that has no such package. Debian 13 added t64 to some."""
    return [f"?exact-name({package}{suffix})!?virtual" for package in packages for suffix in ("", "t64")]


def bootstrap(root: Path, suite: str, packages: Sequence[str], *options: str) -> None:
    host.install("systems")
    settings = [f"--aptopt={setting}" for setting in ['Acquire::Retries "3";', *_apt_settings()]]
    # Its mounts end with the namespace, however it ends.
    host.output_of(
        "unshare", "--mount", "mmdebstrap", "--mode=root", *(f"--include={package}" for package in packages),
        *settings, *options, suite, root, f"deb {mirror()} {suite} main",
    )


def install(root: Path, suite: str, packages: Sequence[str]) -> None:
    bootstrap(root, suite, [*BASICS, *packages], "--variant=apt")
    (root / "etc/hosts").write_text(HOSTS)


def unpack(root: Path, suite: str, architecture: str, packages: Sequence[str]) -> None:
    """Runs none of the packages' scripts, so it is quick, and works for any architecture."""
    bootstrap(root, suite, [*BASICS, *packages], "--variant=extract", f"--arch={architecture}")
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "etc/hosts").write_text(HOSTS)
    for name, program in ALTERNATIVES.items():
        if (root / "usr/bin" / program).exists():
            (root / "usr/bin" / name).symlink_to(program)
    _make_links_relative(root)


def fetch_sources(folder: Path, suite: str, packages: Sequence[str]) -> None:
    """Downloads source packages. apt checks them against the archive's signature."""
    host.install("systems")
    with tempfile.TemporaryDirectory() as name:
        state = Path(name)
        (state / "lists/partial").mkdir(parents=True)
        (state / "sources.list").write_text(f"deb-src [signed-by={KEYRING}] {mirror()} {suite} main\n")
        settings = [f"Dir::Etc::SourceList={state}/sources.list", "Dir::Etc::SourceParts=-", f"Dir::Cache={state}"]
        settings += [f"Dir::State::Lists={state}/lists", "APT::Sandbox::User=root", "Acquire::Retries=3"]
        apt: list[host.Word] = ["env", "--chdir", folder, "apt-get", *(f"-o{setting}" for setting in settings)]
        host.output_of(*apt, "update", "--error-on=any")
        host.output_of(*apt, "source", "--download-only", "--only-source", *packages)


def _make_links_relative(root: Path) -> None:
    """A linker outside the root would follow an absolute link to this machine's own library."""
    for link in [*root.glob("usr/lib/*-linux-gnu/*"), *root.glob("lib64/*")]:
        if link.is_symlink() and (target := os.readlink(link)).startswith("/"):
            link.unlink()
            link.symlink_to(os.path.relpath(f"{root}{target}", link.parent.resolve()))
