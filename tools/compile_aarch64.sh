#!/usr/bin/env bash
# Cross-compiles the CPU kernels for aarch64. A warning is a failure. Needs g++-aarch64-linux-gnu.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
for source in lib/cpu/*.cc; do
  aarch64-linux-gnu-g++ -std=c++17 -O3 -Wall -Wextra -Wshadow -Werror -Iinclude -Ilib \
    -DGNSSLAB_ISA=portable -DGNSSLAB_LANES=4 -c "$source" -o /dev/null
  echo "$source for aarch64: compiled"
done
