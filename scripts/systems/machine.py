"""A virtual machine under QEMU's emulation, with a Debian kernel and no network. It boots for each command."""

import lzma
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from systems import debian, host
from systems.host import Word

INIT = Path(__file__).with_name("machine_init.sh")
# ext4 asks for crc32c by name at run time, so it is no declared dependency.
MODULES = ["virtio_pci", "virtio_blk", "crc32c_generic", "ext4", "9pnet_virtio", "9p"]


@dataclass(frozen=True)
class Board:
    architecture: str  # as Debian names it
    qemu: str
    console: str


# QEMU's own algorithm for signing pointers is many times quicker to emulate than Arm's.
AARCH64 = Board("arm64", "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on", "ttyAMA0")
X86_64 = Board("amd64", "qemu-system-x86_64 -M q35 -cpu max", "ttyS0")


def _copy_modules(root: Path, initrd: Path) -> None:
    """Numbers them in an order that they load in. One that is not found is built in."""
    files = {file.name.partition(".")[0].replace("-", "_"): file for file in root.glob("lib/modules/**/*.ko*")}
    copied: list[str] = []

    def copy(name: str) -> None:
        if name in copied or name not in files:
            return
        code = files[name].read_bytes()
        code = lzma.decompress(code) if files[name].suffix == ".xz" else code
        for names in re.findall(rb"\0depends=([\w,-]+)\0", code):
            for needed in names.decode().replace("-", "_").split(","):
                copy(needed)
        (initrd / f"{len(copied):02}-{name}.ko").write_bytes(code)
        copied.append(name)

    for module in MODULES:
        copy(module)


def _make_initrd(root: Path, archive: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        initrd = Path(name)
        _copy_modules(root, initrd)
        shutil.copy(root / "bin/busybox", initrd)
        shutil.copy(INIT, initrd / "init")
        (initrd / "init").chmod(0o755)
        host.output_of("sh", "-c", 'cd "$0" && find . | cpio -o -H newc >"$1"', initrd, archive)


@dataclass(frozen=True)
class Machine:
    name: str
    suite: str
    board: Board
    packages: Sequence[str]

    def folder(self) -> Path:
        """Holds the kernel, the disk, and in `root` the disk's files for a compiler to read."""
        return host.cached(self.name, (self.suite, self.packages, debian.BASICS, INIT.read_text()), self._make)

    def _make(self, folder: Path) -> None:
        root, architecture = folder / "root", self.board.architecture
        debian.unpack(root, self.suite, architecture, [f"linux-image-{architecture}", "busybox-static", *self.packages])
        [kernel] = root.glob("boot/vmlinuz-*")
        shutil.copy(kernel, folder / "kernel")
        _make_initrd(root, folder / "initrd")
        for unneeded in ("boot", "lib/modules"):
            shutil.rmtree(root / unneeded)
        host.output_of("mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", root, folder / "disk", "16G")

    def _qemu(self, shares: Sequence[Path], console: Path) -> list[Word]:
        folder = self.folder()
        command: list[Word] = [*self.board.qemu.split(), "-accel", "tcg", "-smp", "2", "-m", "6G", "-no-reboot"]
        command += ["-nodefaults", "-nic", "none", "-display", "none", "-serial", f"file:{console}"]
        command += ["-kernel", folder / "kernel", "-initrd", folder / "initrd"]
        command += ["-append", f"console={self.board.console} quiet panic=-1 mitigations=off cryptomgr.notests"]
        command += ["-drive", f"file={folder / 'disk'},format=raw,if=virtio,snapshot=on"]
        for index, share in enumerate(shares):
            path = str(share).replace(",", ",,")
            command += ["-virtfs", f"local,path={path},mount_tag=share{index},security_model=none,multidevs=remap"]
        return command

    def run(self, command: Sequence[Word], shares: Sequence[Path], directory: Path) -> int:
        """Passes on the command's output, and returns its status. Only what it writes to a share lasts."""
        host.install("machines")
        with tempfile.TemporaryDirectory(prefix="leaksweep-machine-") as name:
            job = Path(name)
            (job / "shares").write_text("".join(f"share{i} {share}\n" for i, share in enumerate(shares, 1)))
            (job / "command").write_text(f"cd {shlex.quote(str(directory))} && exec {shlex.join(map(str, command))}\n")
            _relay_output(self._qemu([job, *shares], job / "console"), job)
            if not (job / "status").exists():
                console = (job / "console").read_text(errors="replace") if (job / "console").exists() else ""
                raise host.Failure(f"{self.name} stopped before its command ended\n{console}")
            return int((job / "status").read_text())


def _relay_output(qemu: Sequence[Word], job: Path) -> None:
    """Runs the machine to its end, copying the files that its command writes as they grow."""
    with open(job / "stdout", "w+b") as stdout, open(job / "stderr", "w+b") as stderr:
        with subprocess.Popen(qemu, stdin=subprocess.DEVNULL) as process:
            try:
                while process.returncode is None:
                    try:
                        process.wait(0.1)
                    except subprocess.TimeoutExpired:
                        pass
                    for file, stream in ((stdout, sys.stdout), (stderr, sys.stderr)):
                        stream.buffer.write(file.read())
                        stream.buffer.flush()
            finally:
                process.kill()
