#!/usr/bin/env bash
# Leaves the command at .venv/bin/sigscope. It does nothing when all is in place.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

scripts/install_packages.sh run
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "error: sigscope needs Python 3.11 or later. Install one, and run: make PYTHON=python3.11" >&2
    exit 2
fi
"$python" scripts/fetch_xkcp.py

# A virtual environment holds its own path, so a moved checkout needs a new one.
wanted="$PWD $(cksum <pyproject.toml)"
if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ] || [ ! -x .venv/bin/python ]; then
    echo "Setting up .venv" >&2
    "$python" -m venv --clear .venv
    .venv/bin/pip install --quiet --disable-pip-version-check --no-compile --editable '.[dev,estimators]'
    echo "$wanted" >.venv/installed
fi
