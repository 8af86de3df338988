#!/bin/sh
# Creates the conda environment PREFIX from FILE, with whichever client this machine has.
set -eu
prefix=$1
file=$2
rm -rf "$prefix"
if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$prefix" --file "$file"
elif command -v mamba >/dev/null; then
    mamba env create --quiet --yes --prefix "$prefix" --file "$file"
elif command -v conda >/dev/null; then
    conda env create --quiet --prefix "$prefix" --file "$file"
else
    bootstrap=$prefix-bootstrap
    python3 -m pip install --quiet --upgrade --target "$bootstrap" py-rattler pyyaml
    PYTHONPATH=$bootstrap python3 "$(dirname "$0")/create_env.py" "$prefix" "$file"
    rm -rf "$bootstrap"
fi
