# shellcheck shell=bash
# Acting as root, and telling the user why.

PATH=$PATH:/usr/sbin:/sbin

say() { echo "setup: $*" >&2; }

is_root() { ((EUID == 0)); }

as_root() {
  if is_root; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "this needs root, and there is no sudo; run as root: SUDO_USER=$(id -un) scripts/setup --test"
    exit 1
  fi
}

write_as_root() { echo "$2" | as_root tee "$1" >/dev/null; }
