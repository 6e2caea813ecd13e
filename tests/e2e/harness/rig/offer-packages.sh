# shellcheck shell=bash
# Runs in an image as it is made. Downloads the named packages, and makes them the only ones that apt knows.
shopt -s nullglob
mkdir -p /var/local/packages/partial
cd /var/local/packages || exit
apt-get install --yes --quiet --download-only --no-install-recommends -o Dir::Cache::Archives="$PWD" "$@"
rm -r partial lock
for file in *.deb; do
  # apt would read the %3a of a version's epoch as an escape.
  name=${file//%/_}
  [[ $name == "$file" ]] || mv "$file" "$name"
  dpkg-deb --field "$name"
  printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$name" "$(stat -c %s "$name")" "$(sha256sum <"$name" | cut -c-64)"
done >Packages
rm -f /etc/apt/sources.list.d/*
echo "deb [trusted=yes] file:$PWD ./" >/etc/apt/sources.list
