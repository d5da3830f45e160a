"""Places that run on this machine's own processor: a Debian root in namespaces of its own, and gVisor."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from systems import debian, host
from systems.host import Word

ENTER = Path(__file__).with_name("enter_root.sh")


@dataclass(frozen=True)
class Container:
    name: str
    suite: str
    packages: Sequence[str]
    architectures: str = "amd64"
    configured: bool = False  # whether the packages' own scripts have run

    def root(self) -> Path:
        return host.cached(self.name, (self, debian.BASICS), self._make)

    def _make(self, root: Path) -> None:
        if self.configured:
            debian.install(root, self.suite, self.packages)
        else:
            debian.unpack(root, self.suite, self.architectures, self.packages)

    def run(self, command: Sequence[Word], shares: Sequence[Path], directory: Path) -> int:
        root = self.root()
        host.install("systems")
        # Spill needs a disk, which this machine's /tmp may not be.
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=host.CACHE) as scratch:
            Path(scratch).chmod(0o1777)
            unshare = ["unshare", "--mount", "--pid", "--net", "--ipc", "--kill-child"]
            return subprocess.call([*unshare, "sh", ENTER, root, scratch, directory, *shares, "--", *command])


def _fetch_runsc(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as root:
        debian.bootstrap(Path(root), "unstable", ["runsc"], "--variant=extract")
        shutil.copy(Path(root) / "usr/bin/runsc", folder)


@dataclass(frozen=True)
class Sandbox:
    """A container whose kernel is gVisor."""

    container: Container

    def run(self, command: Sequence[Word], shares: Sequence[Path], directory: Path) -> int:
        tools = host.cached("gvisor", "runsc", _fetch_runsc)
        runsc: list[Word] = [tools / "runsc", "--root=/tmp/runsc", "--network=none", "--ignore-cgroups"]
        runsc += ["--overlay2=none", "do", "--force-overlay=false", f"--cwd={directory}"]
        return self.container.run([*runsc, *command], sorted({*shares, tools}), directory)
