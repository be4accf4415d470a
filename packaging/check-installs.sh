#!/usr/bin/env bash
# Runs the main job, away from the checkout, from a wheel and a git URL. Needs `setup.sh test` to have run.
#   check-installs.sh VIDEO     (of a cholecystectomy)
set -euo pipefail
video=$(realpath "${1:?usage: $0 VIDEO}")
root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HNSWLIB_NO_NATIVE=1 CMAKE_ARGS="-DGGML_NATIVE=OFF -DLLAVA_BUILD=OFF"

main_job() {
  local name=$1 program=$2
  export SCRUBLINE_LIBRARY="$work/library-$name"
  "$program" add "$video" --case check --procedure "laparoscopic cholecystectomy"
  "$program" search "clipping the cystic duct" --case check | tee hits.txt
  grep -q clip hits.txt
  "$program" still check 10 "$name.png"
  "$program" export check "$name.json"
  # A window that opened is still running when it is stopped.
  QT_QPA_PLATFORM=offscreen timeout --signal KILL 8 "$program" || [ $? = 137 ]
  echo "== $name: passed"
}

"$root/.venv/bin/python" -m build --wheel --outdir . "$root" >/dev/null
"$root/.venv/bin/python" -m venv env
env/bin/pip install --quiet scrubline-*.whl
env/bin/scrubline models fetch
main_job wheel env/bin/scrubline

env/bin/pip uninstall --quiet --yes scrubline
env/bin/pip install --quiet "git+file://$root"
main_job git env/bin/scrubline
