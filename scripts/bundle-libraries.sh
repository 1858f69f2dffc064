#!/bin/sh
# Copies the libraries that an installed mlpbench needs into its prefix, with their licences. The C
# library stays the node's own, since the driver is built against it.
set -eu
prefix=$1

needed_by() {
    ldd "$1" | awk '$2 == "=>" { print $1, $3 }'
}

# A library that is loaded at run time, so that ldd does not show it.
with_its_needs() {
    path=$(${CC:-cc} -print-file-name="$1")
    if [ -f "$path" ]; then
        echo "$1" "$path"
        needed_by "$path"
    fi
}

libraries() {
    needed_by "$prefix/bin/mlpbench"
    with_its_needs libopenblas.so.0
    with_its_needs libgomp-plugin-nvptx.so.1
}

mkdir -p "$prefix/lib/mlpbench/bundled"
libraries | while read -r name path; do
    case $name in
    libc.so.* | libm.so.* | libdl.so.* | libpthread.so.* | librt.so.* | libgcc_s.so.* | */*) continue ;;
    esac
    install -m 644 "$path" "$prefix/lib/mlpbench/bundled/$name"
    package=$(dpkg-query -S "*/$name" 2>/dev/null | sed -n '1s/[:,].*//p')
    if [ -f "/usr/share/doc/$package/copyright" ]; then
        install -D -m 644 "/usr/share/doc/$package/copyright" \
            "$prefix/share/doc/mlpbench/bundled/$package.copyright"
    fi
done
