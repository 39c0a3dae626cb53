#!/usr/bin/env bash
# Run a command with the pinned Lean on its PATH, installing that first if it is absent: proofs/lean.sh lake build
# Lean takes about 4 GB, so it is kept outside the checkout, in $AUDITA_CACHE or the user's cache folder.
set -euo pipefail
version=$(sed 's/.*:v//' "$(dirname "$0")/lean-toolchain")
prefix=${AUDITA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/audita}/lean-$version

# The marker is written last, so an interrupted install is started again.
if [[ ! -e $prefix/installed ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "error: Lean $version is not in $prefix, and micromamba, which would install it, was not found" >&2
        echo " help: install micromamba, put it on your PATH, and run this again" >&2
        exit 2
    fi
    echo "Installing Lean $version from conda-forge in $prefix" >&2
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "lean4==$version" >&2
    touch "$prefix/installed"
fi
PATH=$prefix/bin:$PATH exec "$@"
