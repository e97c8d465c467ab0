#!/usr/bin/env bash
# Installs a wheel, an sdist or a URL into a new environment outside the checkout, and runs tests/installed.py there.
# Only that environment is on the PATH when fastvec runs, and for a wheel also when it is installed, so no compiler is.
set -euo pipefail
source=$1
root=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
unset PYTHONPATH

"${TRY_PYTHON:-$root/.venv/bin/python}" -m venv --without-pip "$folder"
install=("$root/.venv/bin/pip" --python "$folder" install -q --no-compile)
if [[ $source == *.whl ]]; then
    PATH="$folder/bin" "${install[@]}" --only-binary :all: "$source"
else
    "${install[@]}" "$source"
fi
PATH="$folder/bin" python -I "$root/tests/installed.py"
