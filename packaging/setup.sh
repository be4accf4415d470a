#!/usr/bin/env bash
# Sets Scrubline up from nothing, then opens the window. Steps that are already done are skipped.
#   setup.sh [open|test|only|build]
set -euo pipefail
cd "$(dirname "$0")/.."
action=${1:-open}
case $action in
  open | only) extras="" ;;
  test | build) extras="[dev]" ;;
  *) echo "usage: $0 [open|test|only|build]" >&2; exit 2 ;;
esac

echo "[1/3] System libraries" >&2
packages=(
  build-essential cmake git python3-dev python3-venv fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1
  libpulse0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0
  libxcb-xkb1 libxkbcommon-x11-0 libglib2.0-bin libva2 libva-drm2 libgssapi-krb5-2 libbrotli1 libxrandr2
  libwayland-cursor0 libwayland-egl1
)
[ "$action" != test ] || packages+=(espeak-ng) # It speaks the tests' narration.
if ! command -v apt-get >/dev/null; then
  echo "No apt-get here. If a later step fails, install your system's equivalents of: ${packages[*]}" >&2
elif [ "$(dpkg-query -W -f '${Status}\n' "${packages[@]}" 2>/dev/null | grep -c 'ok installed')" -lt ${#packages[@]} ]; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${packages[@]}"
fi

echo "[2/3] Python environment (the first time, llama.cpp compiles for some minutes)" >&2
python=${PYTHON:-python3}
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "Scrubline needs Python 3.11 or later; name one in \$PYTHON" >&2
  exit 1
fi
[ -x .venv/bin/pip ] || "$python" -m venv .venv
installed=".venv/installed$extras.toml"
if ! cmp -s pyproject.toml "$installed"; then
  # Native code is built for any x86-64 PC, so that a bundle made here runs elsewhere.
  cuda=$(command -v nvcc >/dev/null && nvidia-smi >/dev/null 2>&1 && echo ON || echo OFF)
  HNSWLIB_NO_NATIVE=1 CMAKE_ARGS="-DGGML_NATIVE=OFF -DGGML_CUDA=$cuda -DLLAVA_BUILD=OFF" \
    .venv/bin/pip install --editable ".$extras"
  cp pyproject.toml "$installed"
fi

echo "[3/3] Models" >&2
.venv/bin/scrubline models fetch
[ "$action" != test ] || .venv/bin/scrubline models fetch --full small --only masks

case $action in
  open) exec .venv/bin/scrubline ;;
  # One thread each, since torch's threads spin while they wait for a core.
  test) OMP_NUM_THREADS=1 exec .venv/bin/pytest --numprocesses 2 --dist loadfile ;;
esac
