# shellcheck shell=bash
# Mends what `hostler doctor` finds in the way of an ordinary user. Needs root.sh.

readonly ID_COUNT=65536

has_id_range() {
  local user=$1 file=$2
  [[ -r $file ]] && awk -F: -v user="$user" -v uid="$(id -u "$user")" -v count=$ID_COUNT \
    '($1 == user || $1 == uid) && $3 >= count { found = 1 } END { exit !found }' "$file"
}

first_free_id() {
  awk -F: 'BEGIN { free = 100000 } $2 + $3 > free { free = $2 + $3 } END { printf "%.0f\n", free }' \
    /etc/subuid /etc/subgid
}

grant_id_ranges() {
  local user=$1 kind first options=()
  for kind in uid gid; do
    has_id_range "$user" "/etc/sub$kind" || options+=("--add-sub${kind}s")
  done
  ((${#options[@]})) || return 0
  as_root touch /etc/subuid /etc/subgid
  first=$(first_free_id)
  say "giving $user the subordinate ids from $first"
  as_root usermod "${options[@]/%/=$first-$((first + ID_COUNT - 1))}" "$user"
}

kernel_setting() { cat "/proc/sys/${1//.//}" 2>/dev/null || true; }

raise_from_zero() {
  local name=$1 value=$2
  [[ $(kernel_setting "$name") == 0 ]] || return 0
  say "setting $name=$value, now and in /etc/sysctl.d"
  write_as_root "/proc/sys/${name//.//}" "$value"
  as_root mkdir -p /etc/sysctl.d
  write_as_root "/etc/sysctl.d/99-hostler-${name##*.}.conf" "$name=$value"
}

# Ubuntu 24.04 lets a program use user namespaces only if a profile says so.
add_apparmor_profile() {
  local name=$1 program=$2
  local file=/etc/apparmor.d/$name
  local profile="abi <abi/4.0>, profile $name \"$program\" flags=(unconfined) { userns, }"
  [[ $(kernel_setting kernel.apparmor_restrict_unprivileged_userns) == 1 ]] || return 0
  # A container sees its host's setting, and cannot change the host's profiles.
  command -v apparmor_parser >/dev/null || return 0
  [[ ! -r $file || $(<"$file") != "$profile" ]] || return 0
  say "letting $program use user namespaces, in $file"
  echo "$profile" | as_root apparmor_parser --replace
  write_as_root "$file" "$profile"
}

allow_namespaces() {
  local user=$1 profile_name=$2 program=$3
  grant_id_ranges "$user"
  raise_from_zero user.max_user_namespaces 15000
  raise_from_zero kernel.unprivileged_userns_clone 1
  add_apparmor_profile "$profile_name" "$program"
}

# For local.internet. 666 is the mode that udev gives the device.
allow_tun_device() {
  [[ -c /dev/net/tun && $(stat -c %a /dev/net/tun) != 666 ]] || return 0
  say "letting every user open /dev/net/tun"
  # A container may not own the device.
  as_root chmod 666 /dev/net/tun || say "going on without it; local.internet will not work"
}
