#!/usr/bin/env bash
# build_bundled.sh TRIPLET SOURCES PREFIX
# Builds libunwind and elfutils from Debian's source packages, as archives. It runs in the Debian 11 root,
# whose own libunwind.a is not position-independent and whose elfutils reads no .dwp files.
set -euo pipefail
triplet=$1 sources=$2 prefix=$3
export PKG_CONFIG=pkg-config PKG_CONFIG_LIBDIR=/usr/lib/$triplet/pkgconfig
export CFLAGS="-O2 -g -fPIC -ffunction-sections -fdata-sections -ffile-prefix-map=/tmp/="
[ "$triplet" != aarch64-linux-gnu ] || CFLAGS+=" -mbranch-protection=standard"
MAKEFLAGS=-j$(nproc)
export MAKEFLAGS

configure() { # PACKAGE OPTION...
    dpkg-source --no-check --extract "$sources/$1"_*.dsc "/tmp/$1"
    cd "/tmp/$1"
    install -D -m 644 debian/copyright "$prefix/notices/$1"
    dpkg-parsechangelog --show-field Version >"$prefix/notices/$1.version"
    autoreconf --force --install
    ./configure --build=x86_64-linux-gnu --host="$triplet" --prefix="$prefix" --disable-dependency-tracking "${@:2}"
}

# Its own _Unwind_* functions would take over the program's exceptions, and decompressors would allocate.
configure libunwind --disable-{shared,minidebuginfo,zlibdebuginfo,cxx-exceptions} \
    --disable-{coredump,ptrace,setjmp,tests,documentation}
make install

configure elfutils --disable-{debuginfod,libdebuginfod,nls,demangler,symbol-versioning} --without-bzlib --with-{lzma,zstd}
# Only the archives: `make all` would compile everything again for the shared libraries.
make -C lib libeu.a
make -C libelf libelf.a
"$triplet-ar" rs libelf/libelf.a lib/eu-search.o # which elfutils 0.192 leaves out
for part in libcpu backends libebl libdwelf libdwfl; do
    make -C $part "$(sed -n 's/^noinst_LIBRARIES = \([^ ]*\).*/\1/p' $part/Makefile)"
done
make -C libdw libdw.a
install -m 644 libelf/libelf.a libdw/libdw.a "$prefix/lib"
install -m 644 config/{libelf,libdw}.pc "$prefix/lib/pkgconfig"
install -m 644 libelf/{libelf,gelf}.h libdw/dwarf.h "$prefix/include"
install -D -m 644 -t "$prefix/include/elfutils" version.h libdw/libdw.h libdwfl/libdwfl.h libdwelf/libdwelf.h
