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
# The runsc of Debian unstable crashes after a few forks, whatever it runs.
RUNSC_SUITE = "trixie"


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
        debian.bootstrap(Path(root), RUNSC_SUITE, ["runsc"], "--variant=extract")
        shutil.copy(Path(root) / "usr/bin/runsc", folder)


@dataclass(frozen=True)
class Sandbox:
    """A container whose kernel is gVisor."""

    container: Container

    def run(self, command: Sequence[Word], shares: Sequence[Path], directory: Path) -> int:
        tools = host.cached("gvisor", RUNSC_SUITE, _fetch_runsc)
        with tempfile.TemporaryDirectory(prefix="leaksweep-gvisor-") as state:
            panic = Path(state) / "panic"
            runsc: list[Word] = [tools / "runsc", f"--root={state}", f"--panic-log={panic}", "--network=none"]
            runsc += ["--ignore-cgroups", "--overlay2=none", "do", "--force-overlay=false", f"--cwd={directory}"]
            # Given a file for its output, gVisor would write from the start of it, over what is there.
            piped = ["bash", "-o", "pipefail", "-c", '{ "$@" 2>&1 >&3 | cat >&2; } 3>&1 | cat', "bash"]
            status = self.container.run([*piped, *runsc, *command], sorted({*shares, tools, Path(state)}), directory)
            if panic.exists() and (lines := panic.read_text().splitlines()):
                raise host.Failure("\n".join(["gVisor itself crashed:", *lines[:20]]))
        return status
