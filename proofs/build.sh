#!/usr/bin/env bash
# Build a Lake project, this one by default. Fail on a warning, on any axiom but Lean's standard three, and on a file
# that the build leaves out.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "${1:-$here}"
"$here/lean.sh" lake build --wfail

# Every target in lakefile.toml is a library or a program with one root module.
roots=$(awk -F'"' '/^\[/ { library = /lean_lib/ } /^root =/ || (library && /^name =/) { print $2 }' lakefile.toml)
# shellcheck disable=SC2086
"$here/lean.sh" lake build --wfail --quiet $roots
# shellcheck disable=SC2086
"$here/lean.sh" lake env lean -DwarningAsError=true --run "$here/Audit.lean" $roots
