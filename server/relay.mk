# The relay's targets. The Makefile includes this.

IMAGE ?= notewrap-relay
RELAY_PROGRAM := .build/release/notewrap-relay

.PHONY: relay-release image image-test relay-bench openapi-check

relay-release:
	@scripts/packages build
	swift build -c release --static-swift-stdlib --product notewrap-relay

image: relay-release
	server/image.sh $(RELAY_PROGRAM) $(IMAGE)

image-test: relay-release
	swift build --product notewrap
	ENGINE=buildah server/image.sh $(RELAY_PROGRAM) $(IMAGE)
	server/test-image.sh .build/debug/notewrap $(IMAGE)

relay-bench: relay-release
	python3 server/tools/bench.py $(RELAY_PROGRAM)

# Needs `pip install schemathesis cryptography`.
openapi-check:
	swift build --product notewrap-relay
	python3 server/tools/check_openapi.py .build/debug/notewrap-relay docs/openapi.yaml
