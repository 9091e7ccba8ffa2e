#!/bin/bash
# Sends one file of random bytes up a slow link while another comes down, and fails unless both arrive.
#
#     unshare -Urn slow-link.sh PROGRAMS SCRATCH ROUTE RATE BYTES
#
# ROUTE is `direct`, `caddy` (TLS and HTTP/2) or `tunnel` (which takes uploads at once, and passes them on slowly).
# RATE is as tc writes it. The script shapes the loopback device, so it needs a network namespace of its own.
set -eu
programs=$1 route=$3 rate=$4 bytes=$5
cd "$2"
[ "$(ip -o link show up | wc -l)" = 0 ] || { echo "Run this in a new network namespace." >&2; exit 2; }
ip link set lo up mtu 1500
servers=()
trap 'kill "${servers[@]}"' EXIT

serve() {
    local port=$1
    shift
    "$@" 2> "$port.log" &
    servers+=($!)
    for _ in $(seq 600); do
        [ -z "$(ss -Hltn "sport = $port")" ] || return 0
        sleep 0.1
    done
    cat "$port.log" >&2
    return 1
}

serve 8484 "$programs/notewrap-relay" serve --data relay --open-signup
options=(--relay http://127.0.0.1:8484)
slow_port=8484
case $route in
caddy)
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
        -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem 2> openssl.log
    printf '%s\n' '{' 'admin off' 'auto_https off' '}' 'https://localhost:8443 {' 'bind 127.0.0.1' \
        'tls cert.pem key.pem' 'reverse_proxy 127.0.0.1:8484' '}' > Caddyfile
    serve 8443 env HOME="$PWD" XDG_DATA_HOME="$PWD" XDG_CONFIG_HOME="$PWD" caddy run
    options=(--relay https://localhost:8443 --ca-file cert.pem)
    slow_port=8443
    ;;
tunnel)
    serve 8080 python3 "$(dirname "$0")/tunnel.py" 8080 8484
    options=(--relay http://127.0.0.1:8080)
    ;;
esac

echo "marble otter quietly juggles" > password
options+=(--account ada --key-store file --password-file password)
"$programs/notewrap" --home a-home init --folder a --device-name a "${options[@]}" > /dev/null
"$programs/notewrap" --home b-home join --folder b --device-name b "${options[@]}" > /dev/null
head -c "$bytes" /dev/urandom > a/down.bin
"$programs/notewrap" --home a-home sync
head -c "$bytes" /dev/urandom > a/up.bin

# Each direction has the rate, and a queue of a second, as a modem has.
tc qdisc add dev lo root handle 1: htb
class=1
for end in dport sport; do
    tc class add dev lo parent 1: classid 1:$class htb rate "$rate" quantum 1514
    tc qdisc add dev lo parent 1:$class tbf rate "$rate" burst 4kb latency 1s
    tc filter add dev lo parent 1: protocol ip u32 match ip $end $slow_port 0xffff flowid 1:$class
    class=$((class + 1))
done

sync_slowly() {
    SECONDS=0
    "$programs/notewrap" --home "$1-home" sync
    echo "$1 took $SECONDS s"
}
sync_slowly a &
uploader=$!
status=0
sync_slowly b &
wait $! || status=$?
wait $uploader
[ "$status" = 0 ]
cmp a/down.bin b/down.bin

tc qdisc del dev lo root
"$programs/notewrap" --home b-home sync
cmp a/up.bin b/up.bin
