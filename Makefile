# Every target requires only Go and make, unless its comment says otherwise. For a
# target that takes flags, such as SOAKFLAGS, -h lists them.

# The examples and the benchmarks are separate modules, with generated code
# that git ignores.
EXAMPLES := $(patsubst %/go.mod,%,$(wildcard examples/*/go.mod))
NESTED := $(EXAMPLES) bench
MODULES := . $(NESTED)

.PHONY: test test-race generate check vet demo demo-live soak soak-calls soak-orders corpus crash \
	test-postgres test-nginx test-redis test-webhook-sdks test-operations test-interop bench build-peers bench-durable dist

test: generate
	@set -e; for m in $(MODULES); do go -C $$m test $(TESTFLAGS) ./...; done

# Tests the code that runs inside a service or its tests. The race detector requires a C compiler.
test-race: generate
	go test -race . ./wire/... ./webhook ./problem ./status ./durable \
		./internal/runtime/... ./internal/devtools/soak ./internal/testkit/fake
	go test -race -run 'TestDrill$$|TestNothingReaches|TestProvider|TestRefuse|TestWebhook' ./guardtest
	go -C bench test -race ./telemetry

generate:
	@set -e; for m in $(NESTED); do go -C $$m generate ./...; done

# Requires golangci-lint.
check: generate
	@set -e; for m in $(MODULES); do \
		echo "check $$m"; \
		go -C $$m mod tidy -diff; \
		go -C $$m build ./...; \
		go -C $$m vet ./...; \
		(cd $$m && golangci-lint run ./...); \
	done

# Checks the examples against the rules in docs/rules.md, and their lists of properties.
vet: generate
	@set -e; for m in $(EXAMPLES); do go -C $$m tool outguard vet ./...; go -C $$m tool outguard prune --check; done

# Runs the example service against its simulated banks.
demo:
	@go -C examples/checkout generate ./...
	@go -C examples/checkout run ./cmd/demo

# Runs the example with simulated traffic, to show its status page and its metrics.
demo-live:
	@go -C examples/checkout generate ./...
	go -C examples/checkout run ./cmd/checkout -simulate -traffic

soak: soak-calls soak-orders

# Pays for 100,000 orders through two providers and three processes. Uses SQLite, or a
# temporary database on the PostgreSQL server at TEST_DATABASE_URL.
soak-orders:
	go run ./durable/internal/ordersoak $(ORDERFLAGS)

# Sends one million writes to a provider that injects faults.
soak-calls:
	go run ./internal/devtools/soak/cmd/soak $(SOAKFLAGS)

# Generates, builds and calls the client of each document in DIR.
corpus:
	@go -C bench run ./corpus $(CORPUSFLAGS) $(if $(DIR),"$(abspath $(DIR))")

# Kills worker processes while they send payments. Uses SQLite, or a temporary database
# on the PostgreSQL server at DATABASE_URL.
crash:
	@go run ./durable/internal/crashtest $(CRASHFLAGS)

# Requires a server at TEST_DATABASE_URL, which `.ci/postgres make test-postgres` starts.
test-postgres:
	@test -n "$$TEST_DATABASE_URL" || { echo "set TEST_DATABASE_URL, or run: .ci/postgres make $@"; exit 1; }
	go test -count=1 ./durable
	go test -count=1 ./durable/cmd/outguard-jobs
	@DATABASE_URL="$$TEST_DATABASE_URL" $(MAKE) --no-print-directory crash

# Tests the connection pool against nginx on loopback. Requires nginx, which .ci/install-nginx unpacks into bin/.
test-nginx:
	PATH="$$PWD/bin:$$PATH" go test -tags nginx -count=1 -run Nginx .

# Tests the shared rate limit on loopback. Requires redis-server, which .ci/install-redis links
# into bin/, or another server in REDIS_SERVER, such as valkey-server.
test-redis:
	PATH="$$PWD/bin:$$PATH" go test -tags redis -count=1 ./redislimit

# Compares webhook verification with Adyen's and Square's SDKs. Requires Node.js 26 and npm.
test-webhook-sdks:
	go -C bench generate ./webhook
	go -C bench test -tags node -count=1 ./webhook

# Tests the alert rules, the dashboard and the status page. Requires prometheus, promtool and chromium.
test-operations:
	promtool test rules monitoring/alerts_test.yaml
	go -C examples/checkout generate ./...
	go -C bench test -tags operate -count=1 -v ./operate

# Calls real servers through clients generated from their own documents. Requires .ci/install-interop.
INTEROP := ./interop/alertmanager ./interop/oauth ./interop/stripe
test-interop:
	go run ./cmd/outguard generate $(INTEROP:./%=bench/%)
	go -C bench test -count=1 -v $(INTEROP)

# Compares Outguard with other libraries, as Markdown. DIR is a directory of OpenAPI documents.
# BENCHFLAGS="-rows stripe-go" runs only the rows that match a regular expression.
bench: build-peers
	@go -C bench generate .
	@go -C bench run . $(BENCHFLAGS)
	@go -C bench run ./overload $(BENCHFLAGS)
	@go -C bench/peers run ./calls $(BENCHFLAGS)
	@go -C bench/peers run ./commands $(BENCHFLAGS) $(if $(DIR),"$(abspath $(DIR))")

# Generates and compiles bench/peers, the benchmarks that need other generators and JSON libraries.
build-peers:
	@go -C bench/peers generate ./...
	@go -C bench/peers build ./...

# Compares durable writes with plain River jobs: on SQLite, and on the server at TEST_DATABASE_URL.
bench-durable:
	go -C bench generate ./...
	go -C bench run ./durable $(BENCHFLAGS)

# Builds the archives for Linux, macOS and Windows in dist/. VERSION=v1.2.0 sets the
# version, which is otherwise read from git.
dist:
	go run ./internal/devtools/dist -version "$(VERSION)" $(DISTFLAGS)
