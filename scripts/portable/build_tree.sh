#!/usr/bin/env bash
# build_tree.sh TRIPLET BUNDLED BUILD PREFIX [CMAKE OPTION...]
# Builds leaksweep against the archives in BUNDLED, and installs it. It runs in the Debian 11 root.
set -euo pipefail
# shellcheck source=scripts/prepare.sh
source "$(dirname "$0")/../prepare.sh"
triplet=$1 bundled=$2 folder=$3 prefix=$4
shift 4

export PKG_CONFIG_LIBDIR=$bundled/lib/pkgconfig:/usr/lib/$triplet/pkgconfig:/usr/share/pkgconfig
if [ "$triplet" != x86_64-linux-gnu ]; then
    set -- -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="${triplet%%-*}" "$@"
fi
# The maps say which archives went in, and so which notices are due.
build "$folder" -DLEAKSWEEP_PORTABLE=ON -DCMAKE_C_COMPILER="$triplet-gcc" \
    -DCMAKE_C_FLAGS="-ffile-prefix-map=$root/=" -DCMAKE_SKIP_RPATH=ON \
    -DCMAKE_EXE_LINKER_FLAGS="-Wl,--gc-sections,--as-needed,-Map=$folder/command.map" \
    -DCMAKE_SHARED_LINKER_FLAGS="-Wl,-Map=$folder/library.map" "$@"
cmake --install "$folder" --prefix "$prefix" --strip
