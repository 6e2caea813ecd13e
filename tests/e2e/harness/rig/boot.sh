# shellcheck shell=sh
# Usage: boot.sh DISK NAME LINK ROUTER ADDRESS PUBLIC_ADDRESS [SOURCE TARGET]...
# Becomes a machine's first process, and prints its id once sshd listens.
set -e
if [ $$ != 1 ]; then
  read -r uptime _ </proc/uptime
  exec unshare --mount --propagation slave --uts --ipc --net --pid --time --boottime "-${uptime%.*}" --fork \
    sh "$0" "$@" 3</proc/self/ns/net
fi
disk=$1 name=$2 link=$3 router=$4 address=$5 public=$6
shift 6
read -r pid _ </proc/self/stat
umask 022
hostname "$name"

ip -batch - <<END
link set lo up
link add eth0 type veth peer name $link netns /proc/self/fd/3
address add $address/32 dev eth0
link set eth0 addrgenmode none
link set eth0 up
route add default via $router dev eth0 onlink
${public:+address add $public/32 dev lo}
END
nsenter --net=/proc/self/fd/3 ip -batch - <<END
link set $link up
route replace $address dev $link src $router
${public:+route replace $public via $address dev $link onlink}
END
exec 3<&-

bind() {
  if [ -d "$1" ]; then mkdir -p ".$2"; elif [ ! -e ".$2" ]; then install -D /dev/null ".$2"; fi
  mount --rbind "$1" ".$2"
}

cd "$disk/root"
bind "$disk/../.." /.rig
mount -t proc -o nosuid,nodev,noexec proc proc
mount -t sysfs -o ro,nosuid,nodev,noexec sysfs sys
# slurmd does not start without it. The machine's root has no right to it.
bind /sys/fs/cgroup /sys/fs/cgroup
mount -t tmpfs -o nosuid,nodev,mode=755 tmpfs run
mount -t tmpfs -o nosuid,mode=755 tmpfs dev
mkdir dev/pts dev/shm run/sshd run/lock
mount -t devpts -o newinstance,ptmxmode=0666,mode=620,gid=5 devpts dev/pts
mount -t tmpfs -o nosuid,nodev,mode=1777 tmpfs dev/shm
for device in null zero full random urandom tty; do
  : >dev/$device
  bind /dev/$device /dev/$device
done
ln -s pts/ptmx /proc/self/fd dev/
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
cat /proc/sys/kernel/random/uuid >dev/.boot_id
mount --bind dev/.boot_id proc/sys/kernel/random/boot_id
while [ $# != 0 ]; do
  bind "$1" "$2"
  shift 2
done
ln -sfn "../disks/${disk##*/}/root" ".rig/servers/$address"

pivot_root . .
umount --lazy .
cd /
/usr/sbin/sshd
# Port 22 in the state LISTEN. sshd binds it only after it has left for the background.
until grep -q ':0016 00000000:0000 0A' /proc/net/tcp; do pgrep -x sshd >/dev/null; done
if [ -x /etc/rc.local ]; then setsid --fork /etc/rc.local >>/var/log/rc.local.log 2>&1; fi
echo "booted $pid"
# The kernel reaps the children of a process that ignores their signal.
exec env --ignore-signal=CHLD sleep infinity >/dev/null 2>&1
