#!/usr/bin/env bash
# Installs this system's packages from a release folder into scratch prefixes, and runs each binary.
# The npm and pip lines are read from README.md, and run in bash and, where there is one, in PowerShell.
#
# Usage: check-install.sh FOLDER TARGET
set -euo pipefail
readme="$(cd "$(dirname "$0")/.." && pwd)/README.md"
cd "$1"
target=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Runs the tailcue that was installed under this prefix.
check() {
  local binary output
  # On Windows, npm and pip each have a layout of their own.
  for binary in "$1"/{bin/tailcue,tailcue,tailcue.exe} "$1"/Python*/Scripts/tailcue.exe; do
    [ ! -f "$binary" ] || break
  done
  "$binary" --version | grep '^tailcue [0-9]'
  output=$(HOME=$scratch "$binary" run 'echo hello from tailcue' | tr -d '\r')
  grep -x 'hello from tailcue' <<<"$output" || { echo "unexpected output: $output" >&2 && return 1; }
}

for installer in npm pip; do
  # PowerShell runs only a file with this extension, and bash does not mind it.
  line="$scratch/line.ps1"
  grep -m1 "^$installer install " "$readme" >"$line" || { echo "README.md has no $installer line" >&2 && exit 1; }
  for shell in bash pwsh; do
    command -v "$shell" >/dev/null || { echo "== $shell: not installed" && continue; }
    echo "== $shell: $(cat "$line")"
    prefix="$scratch/$installer-$shell"
    npm_config_prefix=$prefix PYTHONUSERBASE=$prefix "$shell" "$line"
    check "$prefix"
  done
done

echo "== tailcue-$target.tar.gz"
mkdir "$scratch/archive"
tar -xzf "tailcue-$target.tar.gz" -C "$scratch/archive"
check "$scratch/archive"
