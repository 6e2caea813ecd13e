# shellcheck shell=bash
# How this machine's apt reaches Debian's archive, for mmdebstrap. Each prints nothing where there is no such apt.

debian_mirror() {
  command -v apt-get >/dev/null || return 0
  # shellcheck disable=SC2016  # apt fills these in.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# With the updates and the security fixes.
debian_sources() {
  command -v apt-get >/dev/null || return 0
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Identifier: Packages' | sort -u
}

apt_options() {
  command -v apt-config >/dev/null || return 0
  apt-config dump --no-empty Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date |
    sed 's/^/--aptopt=/'
}
