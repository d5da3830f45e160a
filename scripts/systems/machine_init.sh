#!/busybox sh
# shellcheck shell=dash
# The first process of a virtual machine. The first share is the job: it names the other shares and the
# command, and takes the command's output and status. A failure here ends the machine, with no status.
set -e
/busybox mkdir -p /bin /dev /disk /job
/busybox --install -s /bin
export PATH=/bin
mount -t devtmpfs dev /dev
for module in /*.ko; do insmod "$module"; done
until [ -e /dev/vda ]; do sleep 0.05; done
mount -t ext4 /dev/vda /disk

attach() { # TYPE SOURCE FOLDER [OPTIONS]
    mkdir -p "$3"
    mount -t "$1" -o "${4:-rw}" "$2" "$3"
}
share=trans=virtio,version=9p2000.L,msize=512000
attach 9p share0 /job $share
attach devtmpfs dev /disk/dev
attach devpts devpts /disk/dev/pts ptmxmode=666
attach tmpfs shm /disk/dev/shm
attach mqueue mqueue /disk/dev/mqueue
attach proc proc /disk/proc
attach sysfs sys /disk/sys
attach cgroup2 cgroup /disk/sys/fs/cgroup
echo +memory +pids +cpu >/disk/sys/fs/cgroup/cgroup.subtree_control
while read -r tag folder; do attach 9p "$tag" "/disk$folder" $share,cache=loose; done </job/shares
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
ip link set lo up

# A plain chroot may not make user namespaces, so the disk becomes the root of a mount namespace.
status=0
# shellcheck disable=SC2016
unshare -m sh -c 'cd /disk && mount --move . / && exec chroot . /usr/bin/env -i HOME=/root LC_ALL=C.UTF-8 \
    PATH=/usr/bin:/bin:/usr/sbin:/sbin /bin/sh -c "$0"' "$(cat /job/command)" \
    </dev/null >>/job/stdout 2>>/job/stderr || status=$?
sync
echo $status >/job/status
poweroff -f
