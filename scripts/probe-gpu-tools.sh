#!/bin/sh
# usage: CC=gcc NVCC=nvcc probe-gpu-tools.sh FOLDER
# Tries what the compilers can do for a GPU, and prints assignments for make, each ending in a bar.
# LACKS_NAME is the reason why a part cannot be built. FOLDER remembers the slow trials that passed.
# shellcheck disable=SC2086 # the compilers and their flags are lists of words
set -u
LEAST_CUDA=11.8
OFFLOAD_FLAGS="-foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_75 -foffload-options=-lm"
OFFLOAD_FLAGS="$OFFLOAD_FLAGS -fcf-protection=none -fno-stack-protector"

passed=$1
mkdir -p "$passed"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export LC_ALL=C

assign() {
    printf '%s := %s|' "$1" "$2"
}

# Runs a command unless it has passed before with these compilers. A failure is always tried again,
# since a package may have been installed since.
trial() {
    mark=$passed/$(echo "$* $PATH $($CC --version) $about_nvcc" | sed "s,$scratch,,g" | cksum | tr ' ' -)
    [ -e "$mark" ] || { "$@" >"$scratch/log" 2>&1 && : >"$mark"; }
}

# The first error of the last trial, without its place or anything that make would act on.
complaint() {
    { grep -i -m 1 'error\|fatal' "$scratch/log" || head -n 1 "$scratch/log"; } |
        sed 's/.*[Ee]rror\( --\|:\) *//' | tr -cd "[:alnum:] .,:/=+_'!-" | cut -c 1-100
}

# Prints which of the folders that follow has the file. The compiler's own search would also find
# that of another toolkit.
folder_with() {
    file=$1
    shift
    for folder; do
        [ -e "$folder/$file" ] && echo "$folder" && return
    done
}

# Only nvcc knows where its toolkit is: it may be a wrapper, and each packager has another layout.
ask_nvcc_for_folders() {
    plan=$($NVCC --dryrun -shared "$scratch/trial.cu" -o "$scratch/trial.so" 2>&1)
    extras=$(echo "$plan" | sed -n 's/^#\$ TOP=//p')/extras/CUPTI
    headers=$(folders_in_plan -I "$extras/include")
    libraries=$(folders_in_plan -L "$extras/lib64")
    # A distribution's nvcc need not name the system's folders.
    : "${headers:=/usr/include}" "${libraries:=/usr/lib/$($CC -print-multiarch) /usr/lib64}"
}

folders_in_plan() {
    { echo "$plan" | tr -d '"' | tr ' ' '\n' | sed -n "s,^$1/,/,p" && echo "$2"; } |
        grep -v '/stubs$' | xargs realpath -qe | awk '!seen[$0]++'
}

is_at_least() {
    printf '%s\n' "$1" "$version" | sort -C -V
}

probe_cuda() {
    version=$(echo "$about_nvcc" | sed -n 's/.*release.*, V//p')
    if [ -z "$version" ]; then
        assign LACKS_cuda "this build has no GPU code, since $NVCC could not be run"
        return 1
    elif ! is_at_least $LEAST_CUDA; then
        assign LACKS_cuda "this build has no GPU code, since nvcc is $version and the least is $LEAST_CUDA"
        return 1
    fi
    assign NVCC_VERSION "$version"
    assign NVCC_ARCHS "$($NVCC --list-gpu-code | sed 's/sm_//' | xargs)"
    is_at_least 12.1 || assign LACKS_clusters "it needs CUDA 12.1, and nvcc is $version"
    echo '__global__ void trial() {}' >"$scratch/trial.cu"
    trial $NVCC -std=c++17 -Xcompiler -fPIC -shared "$scratch/trial.cu" -o "$scratch/trial.so" ||
        assign LACKS_cuda "this build has no GPU code, since nvcc $version fails: $(complaint)"
    ask_nvcc_for_folders
}

probe_libraries() {
    runtime=$(folder_with libcudart_static.a $libraries)
    cublas=$(folder_with libcublas.so $libraries)
    includes=$(printf '%s\n' $headers | sed '\,^/usr/include$,d; s/^/-isystem /' | xargs)
    assign CUDA_LIBRARIES "$(printf '%s\n' $runtime $cublas | uniq | xargs)"
    if [ -z "$cublas" ] || ! folder_with cublas_v2.h $headers >/dev/null; then
        assign LACKS_cublas "this build was made with a CUDA toolkit that has no cuBLAS"
    fi
    if folder_with nvtx3/nvToolsExt.h $headers >/dev/null; then
        assign NVTX_FLAGS "-DHAVE_NVTX $includes"
    fi
    if folder_with cupti.h $headers >/dev/null; then
        assign CUPTI_INCLUDES "$includes"
        assign CUPTI_FOLDER "$(folder_with libcupti.so $libraries)"
    else
        assign LACKS_cupti "this build was made with a CUDA toolkit that has no CUPTI"
    fi
}

# CUDA 13 refuses GCC's default target, and the GPU has neither kind of protection.
probe_offloading() {
    printf 'void trial(int *a) {\n#pragma acc parallel copy(a[0:1])\n    *a = 1;\n}\n' >"$scratch/trial.c"
    needs="this build cannot offload, which needs GCC 12 or later with gcc-offload-nvptx"
    if [ ! -f "$($CC -print-file-name=accel/nvptx-none/mkoffload)" ]; then
        assign LACKS_offload "$needs"
    elif trial $CC -fopenacc $OFFLOAD_FLAGS -fPIC -shared "$scratch/trial.c" -o "$scratch/trial.so"; then
        assign OFFLOAD_FLAGS "$OFFLOAD_FLAGS"
    else
        assign LACKS_offload "$needs: $(complaint)"
    fi
}

about_nvcc=$($NVCC --version 2>/dev/null)
if probe_cuda; then
    probe_libraries
else
    assign LACKS_cupti "this build was made without CUDA $LEAST_CUDA or later, which brings CUPTI"
fi
probe_offloading
