# shellcheck shell=bash
# Runs in the guests' image as it is made.
useradd --create-home --shell /bin/bash --password '*' --uid 1000 admin
echo 'admin ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin
install -d -m 700 -o admin -g admin ~admin/.ssh
echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab
printf '127.0.0.1\tlocalhost\n' >/etc/hosts
systemctl enable systemd-networkd
# Emulation leaves no time for what the tests do not use.
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service \
  fstrim.timer getty-static.service getty@tty1.service serial-getty@ttyS0.service
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/unsafe-io
