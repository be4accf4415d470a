#!/usr/bin/env bash
# Builds dist/scrubline/: the program, with its models beside it. Needs `setup.sh test` to have run.
set -euo pipefail
cd "$(dirname "$0")/.."

.venv/bin/scrubline models fetch
.venv/bin/pyinstaller --noconfirm --log-level WARN packaging/scrubline.spec
models=$(.venv/bin/python -c 'from scrubline.models.packs import models_folder; print(models_folder())')
cp -r "$models" dist/scrubline/models
rm -r dist/scrubline/models/prompts  # It needs torch.
