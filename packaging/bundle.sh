#!/usr/bin/env bash
# Builds the offline bundle from nothing. The options are bundle.py's: `--help` lists them.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

bash "$here/setup.sh" build
exec "$here/../.venv/bin/python" "$here/bundle.py" "$@"
