#!/bin/sh
# Builds the image with the first of docker, podman and buildah that works, or with the one that ENGINE names.
set -eu
[ $# -eq 2 ] || { echo "usage: image.sh NOTEWRAP-RELAY TAG" >&2; exit 2; }
here=$(dirname "$0") tag=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$here/stage.sh" "$1" "$work/image"
cp "$here/Containerfile" "$work/image/"

# The OCI format has no health check.
for engine in ${ENGINE:-docker podman buildah}; do
    case $engine in
    docker) build="docker build" ;;
    podman) build="podman build --format docker" ;;
    buildah) build="buildah --storage-driver vfs bud --isolation chroot --pull-never --format docker" ;;
    *) echo "error: ENGINE is docker, podman or buildah." >&2; exit 2 ;;
    esac
    if command -v "$engine" >/dev/null && $build -f "$work/image/Containerfile" -t "$tag" "$work/image"; then
        echo "Built $tag with $engine: $(du -sb "$work/image/root" | cut -f1) bytes of files."
        exit 0
    fi
done
echo "error: no engine built the image. Install buildah, which needs no daemon." >&2
exit 1
