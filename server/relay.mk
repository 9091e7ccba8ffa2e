# The relay's targets. The Makefile includes this.

IMAGE ?= notewrap-relay
# Linking Swift statically changes how every module is compiled, so sharing .build/release would undo `make build`.
RELAY_BUILD := .build/static
RELAY_PROGRAM := $(RELAY_BUILD)/release/notewrap-relay
RELAY_TOOLS := .build/relay-tools

.PHONY: relay-release image image-test relay-bench openapi-check

relay-release:
	@scripts/packages build
	swift build -c release --scratch-path $(RELAY_BUILD) --static-swift-stdlib --product notewrap-relay $(SWIFT_FLAGS)

image: relay-release
	server/image.sh $(RELAY_PROGRAM) $(IMAGE)

image-test:
	@scripts/packages build image
	swift build -c release --product notewrap $(SWIFT_FLAGS)
	ENGINE=buildah $(MAKE) image
	server/test-image.sh .build/release/notewrap $(IMAGE)

# STORES is any of these. s3 is PostgreSQL with SeaweedFS, which scripts/seaweedfs installs.
STORES ?= sqlite postgres s3
relay-bench: relay-release
	@scripts/packages relay-bench
	$(if $(filter s3,$(STORES)),@command -v weed > /dev/null || scripts/seaweedfs)
	PATH="$$PATH:$(CURDIR)/.build/seaweedfs/bin" /usr/bin/python3 server/tools/bench.py $(RELAY_PROGRAM) $(STORES)

openapi-check: relay-release $(RELAY_TOOLS)/installed
	$(RELAY_TOOLS)/bin/python server/tools/check_openapi.py $(RELAY_PROGRAM) docs/openapi.yaml

$(RELAY_TOOLS)/installed: server/tools/requirements.txt
	@scripts/packages openapi
	/usr/bin/python3 -m venv --clear $(RELAY_TOOLS)
	$(RELAY_TOOLS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

include Tests/fuzz.mk
