#!/bin/sh
# Removes the files that install.sh put in place, and no others: libraries stay, wherever they are.
set -eu
root=${DESTDIR:-}
app=$root/opt/scrubline
share=$root/usr/local/share
[ -n "$root" ] || [ "$(id -u)" = 0 ] || { echo "uninstall.sh: run it as root" >&2; exit 1; }

rm -f "$share/applications/scrubline.desktop" "$share/icons/hicolor/scalable/apps/scrubline.svg"
[ "$(realpath -m "$root/usr/local/bin/scrubline")" != "$(realpath -m "$app/scrubline")" ] ||
  rm -f "$root/usr/local/bin/scrubline"
[ -f "$app/SHA256SUMS" ] || exit 0
(cd "$app" && cut -c 67- SHA256SUMS | xargs -d '\n' rm -f -- && rm SHA256SUMS)
find "$app" -depth -type d -empty -delete
