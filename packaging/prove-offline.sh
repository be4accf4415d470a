#!/usr/bin/env bash
# Shows that a bundle does its main job offline, and that it never tries the network. Run it as root.
#   prove-offline.sh BUNDLE.tar VIDEO     (30 s or more of a cholecystectomy, with an instrument at work)
# It installs under a temporary folder and changes nothing else. Traces and pictures are copied to $KEEP, if set.
set -euo pipefail
fail() { echo "FAILED: $1" >&2; exit 1; }
[ $# = 2 ] || fail "usage: $0 BUNDLE.tar VIDEO"
[ "$(id -u)" = 0 ] || fail "run it as root, which it needs to make namespaces and to become another user"
for tool in unshare setpriv strace ip Xvfb xdotool import compare; do
  command -v $tool >/dev/null || fail "$tool is needed (Debian: util-linux strace iproute2 xvfb xdotool imagemagick)"
done
# Namespaces of its own: no network, and every process that it starts ends with it.
[ $$ = 1 ] || exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$@"

here=$(dirname "$(realpath "$0")")
KEEP=${KEEP:+$(realpath -m "$KEEP")}
work=$(mktemp -d)
home=$work/home
finish() {
  if [ -n "${KEEP:-}" ]; then mkdir -p "$KEEP" && cp "$work"/*.{trace,png,txt} "$KEEP" || true; fi
  rm -rf "$work"
}
trap finish EXIT
step() { echo "== $1"; }

[ -z "$(ip route show table all)" ] || fail "the namespace has a route"
# With no name service to ask over a local socket, any look-up has to open the resolver's files.
mount -t tmpfs -o mode=755 none /run
mkdir -p /tmp/.X11-unix && mount -t tmpfs -o mode=1777 none /tmp/.X11-unix

step "Install"
chmod 755 "$work"
tar -xf "$1" -C "$work"
DESTDIR=$work/root sh "$work/scrubline/install.sh"
rm -r "$work/scrubline"
mkdir -m 700 "$home" "$home/tmp"
cp "$2" "$home/video.${2##*.}"
chown -R nobody: "$home"
video=$home/video.${2##*.}
cd "$home"

# The only program on this user's PATH is scrubline. Their home is empty, so there is no cache of models.
scrubline() {
  strace --follow-forks --seccomp-bpf --quiet=all --signal=none --output="$work/${1:-window}.trace" --string-limit=200 \
    --trace=connect,listen,sendto,sendmsg,sendmmsg,open,openat,openat2,execve \
    setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups --no-new-privs \
    env -i HOME="$home" TMPDIR="$home/tmp" PATH="$work/root/usr/local/bin" LANG=C.UTF-8 DISPLAY=:0 scrubline "$@"
}

step "Doctor"
scrubline doctor | tee "$work/doctor.txt"
! grep -E "nobody|$work" "$work/doctor.txt" || fail "the report names a user or a path"

step "Add and analyse"
scrubline add "$video" --case proof --procedure "laparoscopic cholecystectomy"
scrubline twins proof >"$work/twins.txt"
instrument=$(grep -m 1 '"cat"' "$work/twins.txt" | cut -d '"' -f 4) || fail "analysis found no instrument in this video"

step "Search"
scrubline search "show me the $instrument" --case proof --json >"$work/hits.txt"
grep -q '"start"' "$work/hits.txt" || fail "search found nothing"

step "Play in the window"
# Its sockets are private here, but a lock in /tmp would meet a real display's, and outlive the run.
Xvfb :0 -screen 0 1366x768x24 -nolisten tcp -nolock 2>/dev/null &
export DISPLAY=:0
patiently() { for _ in $(seq 90); do "$@" && return; sleep 1; done; return 1; }
patiently xdotool getmouselocation >/dev/null 2>&1 || fail "Xvfb did not start"
scrubline &
program=$!
window=$(patiently xdotool search --onlyvisible --name Scrubline) || fail "the window did not open"
xdotool windowfocus --sync "${window%%$'\n'*}"
sleep 3
# The middle of the player, which holds only the picture, has to change twice.
look() { import -window root -crop 240x160+520+160 +repage "$work/$1.png"; }
moved() { look "$2" && [ "$(compare -metric AE -fuzz 5% "$work/$1.png" "$work/$2.png" null: 2>&1 | cut -d' ' -f1)" -gt 4000 ]; }
look first
xdotool key space
{ patiently moved first second && patiently moved second third; } || played=no
import -window root "$work/window.png"
[ -z "${played:-}" ] || fail "the picture did not move"
xdotool key ctrl+q
timeout 60 tail --pid=$program -f /dev/null || fail "the window did not close"
wait $program || fail "the window ended with an error"

step "Export a clip and a report"
scrubline clip proof 2 4 clip.mp4
scrubline export proof report.pdf
grep -qa avc1 clip.mp4 || fail "the clip is not H.264"
grep -qa '^%PDF' report.pdf || fail "the report is not a PDF"

step "Uninstall"
DESTDIR=$work/root sh "$work/root/opt/scrubline/uninstall.sh"
[ -z "$(find "$work/root" ! -type d)" ] || fail "uninstalling left files behind"
[ -f "$home/.local/share/scrubline/library/library.duckdb" ] || fail "the library is gone"

step "Judge the traces"
bash "$here/judge-traces.sh" "$work"/*.trace
echo "PASSED"
