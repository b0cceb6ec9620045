#!/usr/bin/env bash
# check_install.sh ROUTE [PYTHON]: installs as a new user does, into a clean home and environment,
# runs the main job from another folder, and uninstalls.
# ROUTE is `cmake`, or what pip takes: a wheel, a source archive or a git URL.
# PYTHON has GNU Radio; by default it is the system's.
set -euo pipefail
source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
route=$1
[ ! -f "$route" ] || route=$(realpath "$route")
base=${2:-/usr/bin/python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH GRC_BLOCKS_PATH DISPLAY WAYLAND_DISPLAY "${!XDG_@}"

"$base" -m venv --system-site-packages env
PATH=$scratch/env/bin:$(dirname "$base"):$PATH
# Companion's files go to the clean home, while pip keeps the settings and cache of the real one.
mkdir home job
as_new_user() { HOME=$scratch/home "$@"; }
numpy() { python -c 'import numpy; print(numpy.__version__, numpy.__file__)'; }
numpy_before=$(numpy)

if [ "$route" = cmake ]; then
  pip install -q pybind11 cmake
  prefix="$scratch/any prefix"
  cmake -S "$source" -B build -DCMAKE_INSTALL_PREFIX="$prefix" >/dev/null
  make -s -C build -j"$(nproc)" install >/dev/null
  PATH=$prefix/bin:$PATH
  # CMake installs no libraries and sets no paths: do as the doctor says.
  eval "$(as_new_user gnsslab doctor | sed -n 's/^ *mend with *//p' | grep -v -e --register)" >/dev/null
  pip install -q pytest
  (cd build && PYTHONPATH='' ctest --output-on-failure --no-tests=error -R '^(core|signals)$')
else
  pip install -q "$route"
fi
[ "$(numpy)" = "$numpy_before" ] || { echo "NumPy was replaced: $(numpy)"; exit 1; }

cd job
as_new_user gnsslab companion --register
as_new_user gnsslab doctor | tee doctor.txt || true
grep -q '^ok *SIMD' doctor.txt
grep ^WRONG doctor.txt | grep -v GPU && exit 1 # CuPy is an extra
examples=$(sed -n 's/^ok *Examples *//p' doctor.txt)
[[ $examples == "$scratch"/* ]]
ls "$examples"/../{py.typed,compute/kernels/render.cu} >/dev/null
as_new_user grcc "$examples/b1_to_file.grc" >/dev/null 2>&1
python b1_to_file.py -d 1
gnsslab acquire b1i --json | python -c '
import csv, json, sys
found = {row["satellite"] for row in json.load(sys.stdin) if row["detected"]}
sent = {row["satellite"] for row in csv.DictReader(open("b1i.truth.csv"))}
assert found and found == sent, (found, sent)'

as_new_user gnsslab companion --unregister
if [ "$route" = cmake ]; then
  make -s -C ../build uninstall >/dev/null
else
  pip uninstall -q -y gr-gnsslab
fi
left=$(find "${prefix:-$scratch/env}" ../home -path '*gnsslab*' ! -type d)
[ -z "$left" ] || { echo "left behind: $left"; exit 1; }
echo "The route '$1' works with $base."
