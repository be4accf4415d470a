#!/bin/sh
# Installs Scrubline for all users in /opt/scrubline, or upgrades it. It asks nothing, and prints only errors.
# With $DESTDIR, everything goes under that folder instead of /.
set -eu
umask 022
here=$(dirname "$(realpath "$0")")
root=${DESTDIR:-}
app=$root/opt/scrubline
share=$root/usr/local/share

fail() { echo "install.sh: $1" >&2; exit 1; }
[ $# = 0 ] || fail "it takes no arguments"
[ -n "$root" ] || [ "$(id -u)" = 0 ] || fail "run it as root"
grep -qw avx2 /proc/cpuinfo || fail "this processor has no AVX2, which Scrubline needs"
[ "$here" != "$(realpath -m "$app")" ] || fail "unpack the tar in another folder than $app, and run it from there"

# The earlier version stays until the new one is whole and checked.
mkdir -p "$root/opt" "$root/usr/local/bin" "$share/applications" "$share/icons/hicolor/scalable/apps"
new=$(mktemp -d "$app.XXXXXX")
trap 'rm -rf "$new"' EXIT
cp -RP "$here/." "$new"
chmod -R u+w,go-w,a+rX "$new"
(cd "$new" && sha256sum --check --quiet --strict SHA256SUMS >&2) || fail "this copy is damaged; nothing was installed"

sh "$new/uninstall.sh"
# What that leaves, such as more model packs, was put there by someone else and stays.
mkdir -p "$app"
cp -RPp --link --remove-destination "$new/." "$app"
ln -sfr "$app/scrubline" "$root/usr/local/bin/scrubline"
cp "$app/scrubline.desktop" "$share/applications/"
cp "$app/scrubline.svg" "$share/icons/hicolor/scalable/apps/"
touch "$share/icons/hicolor" # Desktops then see that their cache of icons is old.
