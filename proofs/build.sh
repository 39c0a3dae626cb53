#!/usr/bin/env bash
# Build a Lake project, this one by default. Fail on a warning, on any axiom but Lean's standard three, and on a file
# that the build leaves out.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "${1:-$here}"

# Every target in lakefile.toml is a library, which is its own root module, or a program with a `root`.
targets=$(awk -F'"' '/^\[/ { target = /lean_(lib|exe)/ } target && /^name =/ { print $2 }' lakefile.toml)
roots=$(awk -F'"' '/^\[/ { library = /lean_lib/ } /^root =/ || (library && /^name =/) { print $2 }' lakefile.toml)
# shellcheck disable=SC2086
"$here/lean.sh" lake build --wfail $targets
# shellcheck disable=SC2086
"$here/lean.sh" lake env lean -DwarningAsError=true --run "$here/Audit.lean" $roots
