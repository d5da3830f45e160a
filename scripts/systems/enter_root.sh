#!/bin/sh
# enter_root.sh ROOT SCRATCH DIRECTORY [SHARE...] -- COMMAND...
# The first process of new mount, pid and network namespaces. It makes ROOT their root, read-only but for
# the shares and for /tmp, which is SCRATCH. The mounts end with the namespace.
set -eu
PATH=/usr/bin:/bin:/usr/sbin:/sbin
root=$1 scratch=$2 directory=$3
shift 3

attach() { # FOLDER MOUNT-ARGUMENT...
    folder=$root$1
    shift
    mkdir -p "$folder"
    mount "$@" "$folder"
}
attach / --bind "$root"
attach /tmp --bind "$scratch"
attach /var/tmp --bind "$scratch"
attach /proc -t proc proc
attach /sys -t sysfs -o ro sys
attach /dev -t tmpfs -o mode=755 dev
attach /dev/shm -t tmpfs shm
attach /dev/pts -t devpts -o newinstance,ptmxmode=666 devpts
for device in null zero full random urandom tty; do cp -a /dev/$device "$root/dev"; done
ln -s pts/ptmx /proc/self/fd "$root/dev"
ln -s fd/0 "$root/dev/stdin"
ln -s fd/1 "$root/dev/stdout"
ln -s fd/2 "$root/dev/stderr"
while [ "$1" != -- ]; do
    attach "$1" --bind "$1"
    shift
done
shift
mkdir -p "$root/mnt/old-root"
mount -o remount,bind,ro "$root"
ip link set lo up

# A plain chroot may not make user namespaces.
cd "$root"
pivot_root . mnt/old-root
umount -l /mnt/old-root
cd "$directory"
# Not by exec: the first process ignores signals, and must reap orphans.
env -i HOME=/tmp LC_ALL=C.UTF-8 PATH=$PATH "$@"
exit
