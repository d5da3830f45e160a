"""Gives the package the licence notice of each project that the linker took code from."""

import gzip
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from systems import host


@dataclass(frozen=True)
class Project:
    name: str  # of Debian's source package
    archives: str  # a pattern for the names of its archives
    package: str = ""  # the one of the build root that has its notice, unless it is built from source
    lgpl: bool = False


PROJECTS = [
    Project("libunwind", r"libunwind[\w-]*"),
    Project("elfutils", "libdw|libelf", lgpl=True),
    Project("glib2.0", r"libglib-2\.0", "libglib2.0-0", lgpl=True),
    Project("libiberty", "libiberty", "libiberty-dev", lgpl=True),
    Project("pcre3", "libpcre", "libpcre3"),
    Project("jansson", "libjansson", "libjansson4"),
    Project("xz-utils", "liblzma", "liblzma5"),
    Project("libzstd", "libzstd", "libzstd1"),
    Project("zlib", "libz", "zlib1g"),
    Project("gcc-10", "libgcc|libgcc_eh", "gcc-10-base"),
    Project("glibc", "libc_nonshared|libpthread_nonshared", "libc6"),
]


def _linked(link_map: Path) -> list[Project]:
    archives = set(re.findall(r"^\S*?([^/\s]+)\.a\(", link_map.read_text(), re.MULTILINE))
    archives = {archive for archive in archives if not archive.startswith("libleaksweep_")}
    for archive in archives:
        if not any(re.fullmatch(project.archives, archive) for project in PROJECTS):
            raise host.Failure(f"{archive}.a was linked in, and {__file__} knows no notice for it")
    return [project for project in PROJECTS if any(re.fullmatch(project.archives, archive) for archive in archives)]


def _version(project: Project, bundled: Path, root: Path) -> str:
    """The first line of a Debian changelog has it, in brackets."""
    if not project.package:
        return (bundled / "notices" / f"{project.name}.version").read_text().strip()
    with gzip.open(root / "usr/share/doc" / project.package / "changelog.Debian.gz", "rt") as changelog:
        return changelog.readline().split()[1].strip("()")


def write(prefix: Path, build: Path, bundled: Path, root: Path) -> None:
    in_library, in_command = _linked(build / "library.map"), _linked(build / "command.map")
    if any(project.lgpl for project in in_library):
        raise host.Failure("the library holds code under the LGPL, which its notice denies")
    folder = prefix / "share/doc/leaksweep/licences"
    folder.mkdir()
    texts = {}
    for project in {*in_library, *in_command}:
        installed = root / "usr/share/doc" / project.package / "copyright"
        texts[project] = (installed if project.package else bundled / "notices" / project.name).read_text()
        (folder / f"{project.name}.txt").write_text(texts[project])
    # Debian's notices refer to these texts in place of quoting them.
    shutil.copytree(root / "usr/share/common-licenses", folder / "common-licenses")

    def names(projects: list[Project]) -> str:
        return "".join(f"\n  {project.name} {_version(project, bundled, root)}" for project in projects)

    summary = Path(__file__).with_name("copyright.in").read_text()
    lgpl = ", ".join(project.name for project in in_command if project.lgpl)
    summary = summary.format(library=names(in_library), command=names(in_command), lgpl=lgpl)
    (folder.parent / "copyright").write_text(summary)
    # lib/ is copied into images by itself, and the notices must go with it.
    heading = "libleaksweep.so holds code of these projects, under these terms.\n"
    (prefix / "lib/libleaksweep.copyright").write_text(
        heading + "".join(f"\n==== {project.name} ====\n\n{texts[project]}" for project in in_library)
    )
