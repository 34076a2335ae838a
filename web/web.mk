# The files that the binary serves, and what checks them. Building needs no Node.js.
#
# make web-types     rewrites web/openapi.json and the client's types from openapi.yaml; make schema does so too
# make test-browser  tests the playground in Chromium, and the client there and in Node.js

EMBEDDED := openapi.yaml web/openapi.json web/index.html web/reference.html web/client/rasterd.js \
	$(sort $(wildcard $(addprefix web/playground/*.,js css svg) docs/examples/*.json))

$(BUILD)/rasterd.a: $(BUILD)/web/embedded.o

# A folder changes when a file leaves it.
$(BUILD)/web/embedded.o: $(EMBEDDED) web/playground docs/examples web/tools/embed server/http/embedded.h
	@mkdir -p $(@D) && $(call say,embed,"$(words $(EMBEDDED)) files")
	web/tools/embed $(EMBEDDED) >$(@:.o=.c)
	$(CC) $(C_STANDARD) --embed-dir=. $(COMPILE_FLAGS) $(@:.o=.c) -o $@

WEB_PACKAGES := typescript@7.1.2 @types/node@26.6.13 playwright-core@1.66.1
WEB_TOOLS := build/web-tools/node_modules
TSC := $(WEB_TOOLS)/.bin/tsc

$(TSC): web/web.mk | check-node
	npm install --prefix build/web-tools --silent --ignore-scripts --no-audit --no-package-lock $(WEB_PACKAGES)
	touch $@

.PHONY: check-node
check-node:
	scripts/check-version Node.js 26 "$$(node --version 2>/dev/null)"

# The client's own declarations come from its JSDoc comments.
.PHONY: web-types lint-web test-browser fresh-web-types
fresh-web-types: $(TSC)
	rm -rf build/web-types && mkdir build/web-types
	cp web/client/rasterd.js web/client/package.json web/tsconfig.json build/web-types
	$(PYTHON) -c 'import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.stdin.buffer)))' \
		<openapi.yaml >build/web-types/openapi.json
	node web/tools/types.js <build/web-types/openapi.json >build/web-types/api.d.ts
	$(TSC) --project build/web-types --types "" --noEmit false --declaration --emitDeclarationOnly
	sed -i -e '1i // Generated from rasterd.js: run `make web-types`.\nexport type * from "./api.js";' \
		-e 's|#private;|& // oxlint-disable-line no-unused-private-class-members|' build/web-types/rasterd.d.ts

web-types: fresh-web-types
	cp build/web-types/*.d.ts web/client
	cp build/web-types/openapi.json web

lint-web: fresh-web-types
	for file in api.d.ts rasterd.d.ts; do \
		diff -u web/client/$$file build/web-types/$$file || { echo "$$file has drifted; run make web-types"; exit 1; }; \
	done
	$(TSC) --project web

test-browser:
	scripts/install-packages build test browser
	$(MAKE) $(BUILD)/rasterd $(TSC)
	$(PROGRAMS) PYTHON=$(PYTHON) node --test --test-concurrency=1 --test-reporter=spec tests/browser/*.test.mjs
