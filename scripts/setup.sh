#!/bin/sh
# Installs whatever is missing to build and test risec. When nothing is, it is quick and silent.
set -eu
cd "$(dirname "$0")/.."

LLVM=22
LLVM_PACKAGES="libmlir-$LLVM-dev mlir-$LLVM-tools llvm-$LLVM-dev libpolly-$LLVM-dev libclang-$LLVM-dev
    libomp-$LLVM-dev"
# What LLVM's static libraries link against.
LIBRARY_PACKAGES="libzstd-dev libz3-dev libxml2-dev zlib1g-dev libffi-dev"

main() {
    check_rust
    if has apt-get && has dpkg-query; then
        install_packages
    else
        check_own_llvm
    fi
    install_component fmt rustfmt
    install_component clippy clippy
}

check_rust() {
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    has cargo || fail "cargo was not found. Install Rust $needed or later from https://rustup.rs and try again."
    found=$(cargo --version | cut -d ' ' -f 2)
    [ "$(printf '%s\n' "$needed" "$found" | sort -V | head -n 1)" = "$needed" ] ||
        fail "risec needs Rust $needed or later, but cargo is $found. Try 'rustup update'."
}

install_packages() {
    missing=
    for package in $LLVM_PACKAGES $LIBRARY_PACKAGES; do
        is_installed "$package" || missing="$missing $package"
    done
    has cc || missing="$missing gcc"
    has c++ || missing="$missing g++"
    [ -n "$missing" ] || return 0

    say "installing with apt:$missing"
    [ "$(id -u)" -eq 0 ] || has sudo ||
        fail "there is no sudo. As root, run: apt-get update && apt-get install$missing"
    # The package lists may be absent or stale. One unreachable source need not stop the others.
    apt_get update || say "could not refresh every package list; going on with those at hand"
    for package in $missing; do
        is_offered "$package" || fail "apt does not offer $package on this system." \
            "Add the repository for LLVM $LLVM from https://apt.llvm.org and try again."
    done
    # shellcheck disable=SC2086 # One argument per package.
    apt_get install --yes --no-install-recommends $missing || fail "apt could not install the packages."
}

# Without apt, the user supplies LLVM and names it in the variables of .cargo/config.toml.
check_own_llvm() {
    for prefix in "${MLIR_SYS_220_PREFIX-}" "${TABLEGEN_220_PREFIX-}" "${LLVM_SYS_221_PREFIX-}"; do
        prefix=${prefix:-/usr/lib/llvm-$LLVM}
        version=$("$prefix/bin/llvm-config" --version 2>/dev/null) || version=
        if [ "${version%%.*}" != "$LLVM" ] || [ ! -d "$prefix/include/mlir-c" ]; then
            fail "this system has no apt, and $prefix does not hold LLVM $LLVM with MLIR." \
                "Install LLVM $LLVM with its static libraries, MLIR, libclang and libomp. Then set" \
                "MLIR_SYS_220_PREFIX, TABLEGEN_220_PREFIX and LLVM_SYS_221_PREFIX to 'llvm-config --prefix'."
        fi
    done
    { has cc && has c++; } || fail "this system has no apt. Install a C and a C++ compiler and try again."
}

# Usage: install_component CARGO_SUBCOMMAND RUSTUP_COMPONENT. Building needs none, so a failure is not fatal.
install_component() {
    cargo "$1" --version >/dev/null 2>&1 && return 0
    say "installing with rustup: $2"
    { has rustup && rustup component add "$2"; } || say "could not install $2, which 'make test' needs"
}

apt_get() {
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120 "$@"
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() { dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed; }
is_offered() { LC_ALL=C apt-cache policy "$1" | grep -q 'Candidate: [^(]'; }
has() { command -v "$1" >/dev/null; }
say() { printf 'setup: %s\n' "$@" >&2; }
fail() { say "$@" && exit 1; }

main
