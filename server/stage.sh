#!/bin/sh
# Lays out the image's file system: the relay, the libraries that it loads, and an empty data directory.
set -eu
[ $# -eq 2 ] || { echo "usage: stage.sh NOTEWRAP-RELAY NEW-DIRECTORY" >&2; exit 2; }
program=$1 target=$2
umask 022
# The relay loads libmicrohttpd and libcurl once it runs, so ldd must be told of them.
libraries=$(LD_PRELOAD=libmicrohttpd.so.12:libcurl.so.4 ldd "$program" 2>&1)
case $libraries in
*"not found"* | *"cannot be preloaded"* | *libswift*)
    echo "error: $program lacks a library, or was built without --static-swift-stdlib." >&2
    exit 1
    ;;
esac
mkdir "$target" "$target/root" "$target/root/etc" "$target/data"
install -D -s "$program" "$target/root/usr/bin/notewrap-relay"
for library in $(echo "$libraries" | grep -o '/[^ ]*'); do install -D "$library" "$target/root$library"; done
# For a blob store or a database with a public certificate.
install -D -m 644 /etc/ssl/certs/ca-certificates.crt "$target/root/etc/ssl/certs/ca-certificates.crt"
# libpq looks the user up to find its home.
echo 'relay:x:65532:65532::/data:/sbin/nologin' >"$target/root/etc/passwd"
echo 'relay:x:65532:' >"$target/root/etc/group"
