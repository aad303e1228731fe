#!/usr/bin/env bash
# Checks the format of the console's JavaScript and CSS and of the shell scripts, and lints them.
# With --fix, it formats them first.
set -euo pipefail
cd "$(dirname "$0")/../.."

shfmt_mode=--diff
biome_options=(--error-on-warnings --config-path=src-test/lint/biome.json)
if [[ ${1:-} == --fix ]]; then
  shfmt_mode=--write
  biome_options+=(--write)
fi

scripts=(./*.sh .ci/run src-test/lint/lint.sh)
shfmt --indent 2 "$shfmt_mode" "${scripts[@]}"
shellcheck "${scripts[@]}"
npx --yes --prefer-offline @biomejs/biome@2.6.9 check "${biome_options[@]}" ear/console/src/main/webapp/{js,console.css}
