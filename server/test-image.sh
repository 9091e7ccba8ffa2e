#!/bin/bash
# Serves from an image that buildah has built, as the image's own user and with the README's arguments, and syncs two
# devices through it over TLS.
set -euo pipefail
[ $# -eq 2 ] || { echo "usage: test-image.sh NOTEWRAP TAG" >&2; exit 2; }
notewrap=$1
buildah=(buildah --storage-driver vfs)
work=$(mktemp -d)
container=$("${buildah[@]}" from --pull-never "$2")
trap 'kill "${server:-}" 2>/dev/null; wait; "${buildah[@]}" rm "$container" >/dev/null; rm -rf "$work"' EXIT
relay=("${buildah[@]}" run --isolation chroot "$container" -- /usr/bin/notewrap-relay)

# buildah publishes no ports, so the relay listens on a free one of this machine's loopback.
address=127.0.0.1:$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
written=$(grep -oP '^docker run .* notewrap-relay \Kserve .*' "$(dirname "$0")/../README.md")
read -ra serve <<<"${written/SERVER:8484/$address}"
"${relay[@]}" "${serve[@]}" --listen "$address" --metrics-listen 127.0.0.1:0 2>"$work/log" &
server=$!
for _ in $(seq 300); do grep -q 'listening on' "$work/log" && break; sleep 0.1; done
grep -q 'listening on https://' "$work/log" || { cat "$work/log" >&2; exit 1; }
grep -oP 'notewrap:invite:\w+' "$work/log" >"$work/link"
"${relay[@]}" healthcheck --metrics-listen "$(grep -oP 'metrics at http://\K[\d.:]+' "$work/log")"

mkdir "$work/a"
echo hello >"$work/a/note.md"
echo 'marble otter quietly juggles' >"$work/password"
enrol() {
    "$notewrap" --home "$work/$1-home" --folder "$work/$1" --link-file "$work/link" --account ada --key-store file \
        --password-file "$work/password" "${@:2}" >/dev/null
}
enrol a init
enrol b join
cmp "$work/a/note.md" "$work/b/note.md"
echo "Two devices synced through $2, over TLS."
