#!/usr/bin/env bash
# Fails if strace's output shows an attempt, even a failed one, to reach a network, look up a name or use a Python.
#   judge-traces.sh TRACE...
set -euo pipefail
status=0
forbid() {
  if found=$(grep -E "$2" "${traces[@]}" | grep -Ev "${3:-^$}"); then
    echo "FAILED: $1" >&2
    head -n 10 <<<"$found" >&2
    status=1
  fi
}
traces=("$@")
for trace in "${traces[@]}"; do
  grep -q 'execve(' "$trace" || { echo "FAILED: $trace traced no program" >&2; exit 1; }
done

forbid "an IP address was addressed" '(connect|send[a-z]*)\(.*sa_family=AF_(INET|PACKET|VSOCK)'
forbid "a socket listened" ' listen\('
forbid "a name was looked up" '"/etc/(hosts|host\.conf|resolv\.conf|gai\.conf)"|libnss_(dns|mdns|resolve|myhostname)'
# The display, sound and the desktop's bus are local. The C library asks nscd and userdb for the user's own name; where
# neither answers, as in prove-offline.sh, a look-up of a host goes on to the files above.
forbid "an unexpected local socket was addressed" 'connect\(.*sa_family=AF_UNIX' \
  '/\.X11-unix/X[0-9]+"|/wayland-[0-9]+"|/pulse(-[A-Za-z0-9]+)?/native"|/pipewire-0"|/dbus/system_bus_socket"|/(nscd/socket"|userdb/).* (ENOENT|<unfinished)'
forbid "a Python outside the bundle was used" '(open[a-z0-9]*|execve)\(.*"[^"]*(/(lib)?python[0-9.]*[/".]|site-packages)' \
  '/opt/scrubline/|ENOENT'

echo "$(cat "${traces[@]}" | wc -l) system calls traced. Local sockets tried:"
grep -hoE 'sun_path=@?"[^"]*"' "${traces[@]}" | sort | uniq -c || true
exit $status
