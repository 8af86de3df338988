#!/bin/sh
# Runs clang-tidy on FILE..., with the headers that the environment's gcc finds by itself.
set -eu
exec clang-tidy --quiet -p build --extra-arg="--sysroot=$(gcc -print-sysroot)" --extra-arg="-isystem$PWD/.env/include" "$@"
