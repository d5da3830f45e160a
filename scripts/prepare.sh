# shellcheck shell=bash
# Sourced by the other scripts: installs Debian or Ubuntu packages, and builds. It prints only to stderr
# and reads no input, since both belong to the command that scripts/run runs.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Prints the packages of the named sets.
packages_for() {
    local set
    for set in "$@"; do
        case $set in
        build) echo gcc libc6-dev make cmake pkg-config libunwind-dev libdw-dev libjansson-dev libglib2.0-dev \
            libiberty-dev liblzma-dev libzstd-dev zlib1g-dev ;;
        test) echo g++ clang python3 python3-jsonschema libcmocka-dev git gdb strace valgrind dpkg-dev file \
            jq sqlite3 xz-utils lua5.4 gawk perl lld llvm dwz procps bash-completion libgtest-dev \
            libjemalloc-dev libmimalloc-dev libtcmalloc-minimal4 libtbbmalloc2 ;;
        # The servers start a service when they are installed, and the others are large.
        test-all) echo nginx haproxy memcached redis-server chromium chromium-driver golang-go rustc meson \
            python3-pytest python3-dev gcc-aarch64-linux-gnu ;;
        lint) echo clang-format clang-tidy libclang-rt-dev libgc-dev shellcheck mypy pyflakes3 python3-dev \
            gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
        systems) echo mmdebstrap debian-archive-keyring util-linux cpio e2fsprogs iproute2 binutils ;;
        machines) echo qemu-system-arm qemu-system-x86 ;;
        cross) echo gcc-aarch64-linux-gnu g++-aarch64-linux-gnu cmake make pkg-config ;;
        bench) echo g++ clang python3 perl lua5.4 jq sqlite3 gawk libgc-dev ruby php-cli ;;
        bench-slow) echo valgrind heaptrack ;;
        esac
    done
}

apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300
        -o Acquire::Retries=3 "$@")
    [ "$(id -u)" = 0 ] || command=(sudo "${command[@]}")
    "${command[@]}" >&2 </dev/null
}

# Installs what is missing of the named sets. A package that this release does not offer is left out.
# From Debian 13, the names of some libraries end in t64.
install_packages() {
    local package missing=() offered=()
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here. This needs the likes of: $(packages_for "$@" | xargs)" >&2
        return
    fi
    for package in $(packages_for "$@"); do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package"{,t64} 2>/dev/null) == *ii* ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0

    echo "Installing ${missing[*]}" >&2
    apt_get update || echo "Going on with the package lists as they are." >&2
    for package in "${missing[@]}"; do
        if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
            offered+=("$package")
        elif [[ $(LC_ALL=C apt-cache policy "${package}t64") =~ Candidate:\ [0-9] ]]; then
            offered+=("${package}t64")
        else
            echo "This system does not offer $package." >&2
        fi
    done
    apt_get install -y --no-install-recommends "${offered[@]}"
}

# build FOLDER [CMAKE OPTION...]. Shows the output only if the build fails.
build() {
    local folder=$1
    shift
    [ -e "$folder/bin/leaksweep" ] || echo "Building in $folder" >&2
    mkdir -p "$folder"
    if ! { cmake -S "$root" -B "$folder" "$@" && cmake --build "$folder" -j "$(nproc)"; } \
        >"$folder/build.log" 2>&1 </dev/null; then
        cat "$folder/build.log" >&2
        return 1
    fi
}
