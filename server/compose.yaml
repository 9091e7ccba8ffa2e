# The relay behind Caddy, which gets and renews the certificate:
#   RELAY_HOST=relay.example.org docker compose -f server/compose.yaml up -d
# With the web client too, under a name of which the relay's is no subdomain:
#   RELAY_HOST=relay.example.org WEB_HOST=notes.example.org docker compose -f server/compose.yaml --profile web up -d
name: notewrap
services:
  relay:
    build: {context: .., dockerfile: server/Containerfile.source}
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      NOTEWRAP_RELAY_PUBLIC_URL: https://${RELAY_HOST:?set it to the relay's domain name}
      NOTEWRAP_RELAY_TRUSTED_PROXIES: 172.30.84.0/24
    volumes: ["data:/data"]
    networks: [inner]
  web:
    profiles: [web]
    build: {context: .., dockerfile: server/Containerfile.web}
    restart: unless-stopped
    security_opt: ["no-new-privileges:true"]
    environment:
      WEB_RELAY: https://${RELAY_HOST}
    networks: [inner]
  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      RELAY_HOST: ${RELAY_HOST}
      # With no name, the second site gets a port that is not published, and no certificate.
      WEB_SITE: ${WEB_HOST:-:8080}
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data", "./Caddyfile:/etc/caddy/Caddyfile:ro"]
    networks: [default, inner]
networks:
  # Without IPv6 here, Docker passes IPv6 clients on from one address of its own, and they share that address's limits.
  default:
    enable_ipv6: true
    ipam: {config: [{subnet: "fd6e:7772:6170::/64"}]}
  inner:
    internal: true
    ipam: {config: [{subnet: 172.30.84.0/24}]}
volumes:
  data:
  certificates:
