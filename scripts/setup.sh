#!/bin/sh
# Installs whichever of the packages below are missing. It never installs a driver or the CUDA
# toolkit, and a daemon only for --slurm, which is why it leaves out recommended packages too.
set -eu

packages="gcc libc6-dev libjansson-dev libinih-dev zlib1g-dev libisal-dev libgsl-dev nettle-dev
    libopenblas0 libxsmm-dev gnuplot-nox fonts-liberation libcmocka-dev python3-pytest python3-numpy
    libcsv-dev libmagic-dev libzip-dev libglib2.0-dev pkgconf libpython3-dev python3-pytest-xdist"
optional="clang-format-14 clang-tidy-14 shellcheck mypy python3-venv dataset-fashion-mnist locales
    texlive-latex-base poppler-utils clang-14 libclang-rt-14-dev libbenchmark-tools python3-scipy
    openmpi-bin libopenmpi-dev libzstd-dev iproute2 python3-torch gdb valgrind groff-base"
from_pip="ruff==0.14.0 jax onnx onnxruntime" # Debian 12 lacks all but onnx

if [ -n "${NVCC:-}" ]; then # without it no GPU code is built
    packages="$packages g++ gcc-offload-nvptx"
fi

all=false
if [ "${1:-}" = --all ]; then
    all=true
    packages="$packages $optional"
elif [ "${1:-}" = --slurm ]; then
    packages="slurmctld slurmd slurm-client munge"
elif [ "${1:-}" = --toolchains ]; then
    packages="gcc-11 g++-11 gcc-11-offload-nvptx"
fi

if ! command -v apt-get >/dev/null; then
    # shellcheck disable=SC2086 # one line of words
    echo "make setup knows only Debian and Ubuntu. Install the equivalents of:" $packages >&2
    exit 2
fi

missing=
for package in $packages; do
    case $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null || true) in
    installed*) ;;
    *) missing="$missing $package" ;;
    esac
done

if [ -n "$missing" ]; then
    echo "Installing with apt-get:$missing"
    as_root=
    if [ "$(id -u)" != 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "That needs root, and there is no sudo. As root, run: apt-get install$missing" >&2
            exit 2
        fi
        as_root=sudo
    fi
    $as_root apt-get -qq update || echo "apt-get update failed; trying the lists at hand" >&2
    # Newer releases no longer have LLVM 14, and not every release and CPU has the other three.
    apt-cache show clang-tidy-14 >/dev/null 2>&1 || missing=$(echo "$missing" | sed 's/-14//g')
    for package in python3-torch gcc-offload-nvptx libxsmm-dev; do
        apt-cache show "$package" 2>/dev/null | grep -q . || missing=$(echo "$missing" | sed "s/ $package//")
    done
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y -o Dpkg::Use-Pty=0 install --no-install-recommends $missing >/dev/null
else
    echo "All the packages needed are installed."
fi

if $all && [ "$(cat build/tools/installed 2>/dev/null)" != "$from_pip" ]; then
    echo "Installing with pip, into build/tools: $from_pip"
    /usr/bin/python3 -m venv build/tools
    # shellcheck disable=SC2086 # a list of words
    build/tools/bin/pip install --quiet $from_pip
    echo "$from_pip" >build/tools/installed
fi
