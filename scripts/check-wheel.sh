#!/bin/sh
# Installs a wheel in a fresh environment outside the checkout, looks for the notices of the code that it bundles,
# and runs the README's Python example and the command there. LLVM, its OpenMP runtime and the C compiler are hidden
# from them, in a mount namespace of their own.
set -eu
wheel=$(realpath "$1")
readme=$(realpath "$(dirname "$0")/../README.md")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

python3 -m venv venv
venv/bin/pip install --disable-pip-version-check --quiet "$wheel"

packages=$(echo venv/lib/python*/site-packages)
notices=$(echo "$packages"/risec-*.dist-info/licenses)
libraries=$(cd "$packages/risec.libs" && printf '%s\n' * | sed 's|-[^-]*$|/copyright|')
for notice in $libraries LLVM/copyright MLIR/copyright Rust/MIT 'crates/melior-*/ORIGIN'; do
    # shellcheck disable=SC2086 # A crate's version is a pattern.
    [ -s "$notices"/third-party/$notice ] || { echo "the wheel lacks the notice $notice" >&2 && exit 1; }
done

sed -n '/^```python$/,/^```$/p' "$readme" | grep -v '^```' >example.py
echo 'def twice{n}(xs: Array[n, f32]) = mapPar(mul(2.0), xs)' >twice.rise

unshare --map-root-user --mount sh -euc '
    for llvm in /usr/lib/llvm-*; do mount -t tmpfs none "$llvm"; done
    for library in /usr/lib/*/libomp* /usr/lib/*/libLLVM* /usr/lib/*/libMLIR*; do
        [ ! -f "$library" ] || mount --bind /dev/null "$library"
    done
    export PATH="$PWD/venv/bin" RISEC_CACHE_DIR="$PWD/cache" PYTHONPATH=
    python example.py
    [ "$(risec run twice.rise --strategy naive --input "[1, 2]")" = "[2.0, 4.0]" ]
'
echo "the wheel works without LLVM"
