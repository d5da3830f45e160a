"""Building on this machine for the root of an aarch64 one."""

from pathlib import Path

from systems import host

TRIPLET = "aarch64-linux-gnu"


def toolchain_file(root: Path) -> Path:
    """Writes CMake's toolchain file, beside the root."""
    host.install("cross")
    file = root.with_name("toolchain.cmake")
    text = f"""set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_SYSROOT "{root}")
set(CMAKE_C_COMPILER {TRIPLET}-gcc)
set(CMAKE_CXX_COMPILER {TRIPLET}-g++)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(PKG_CONFIG_EXECUTABLE pkg-config CACHE FILEPATH "")
set(ENV{{PKG_CONFIG_SYSROOT_DIR}} "{root}")
set(ENV{{PKG_CONFIG_LIBDIR}} "{root}/usr/lib/{TRIPLET}/pkgconfig:{root}/usr/share/pkgconfig")
"""
    # A newer file would have every build that uses it configured again.
    if not file.exists() or file.read_text() != text:
        file.write_text(text)
    return file
