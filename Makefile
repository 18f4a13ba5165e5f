# Build tools stay out of go.mod. Each is installed on first use, in a folder named for its version.
SQLC_VERSION   := v1.31.1
GQLGEN_VERSION := v0.17.98
LINT_VERSION   := v2.15.0

SQLC   := .tools/sqlc-$(SQLC_VERSION)/sqlc
GQLGEN := .tools/gqlgen-$(GQLGEN_VERSION)/gqlgen
LINT   := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

PROMTOOL  := .tools/promtool/promtool
PGBOUNCER := .tools/pgbouncer/pgbouncer
WEED      := .tools/seaweedfs/bin/weed
NODE      := .tools/node/bin/node
COMPOSE   := .tools/compose/bin/docker-compose

# The last release, from which `make failover` upgrades.
RELEASE  := fd229eef40498222d1fd7bb2f122c97c6aa24269
RELEASED := .tools/release-$(RELEASE)/refract

CONDA_CREATE = "$$(command -v micromamba || command -v mamba || echo "$${MAMBA_EXE:-$${CONDA_EXE:-conda}}")" \
	create --yes --quiet --override-channels --channel conda-forge --prefix

NODE_MODULES := node_modules/.package-lock.json

.PHONY: build dev dist test servers generate lint alerts compose playground clients

build:
	go build -o bin/refract ./cmd/refract

# With exec, no shell stands between Ctrl-C and the program. Flags go in ARGS: make dev ARGS=--no-demo
dev: build
	@exec bin/refract dev $(ARGS)

# The example app, and `refract dev` too unless it is running.
.PHONY: example
example: export PATH := $(CURDIR)/$(dir $(NODE)):$(PATH)
example: build $(NODE)
	@$(MAKE) --no-print-directory $(NODE_MODULES)
	@exec examples/web/run $(ARGS)

TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	.ci/dist $(TARGETS)

# RACE=1 turns on the race detector, which needs a C compiler and takes longer.
# Tests spend much of their time waiting for a worker, so more run at once than a small machine has cores.
# SEARCH=elasticsearch runs on that engine, and RUN=pattern only the tests that match.
TAGS = $(if $(filter elasticsearch,$(SEARCH)),-tags elasticsearch)
test: servers
	go test $(TAGS) -parallel 4 -timeout 45m $(if $(filter 1,$(RACE)),-race) $(if $(RUN),-run '$(RUN)') ./...

# A step of its own, so that the first download does not count against go test's time limit.
servers:
	go run $(TAGS) ./devstack/testenv/install

# The tests of e2e/cluster*_test.go, and those of the pipeline, on clustered stores, Apache Kafka and S3.
CLUSTER_TESTS := Cluster RepeatedAndReordered WorkersThatDie ABadEventIsParked WipedStores BillsArriveOnATopic \
	RebuildsAndRollbacks AnAuditRepairs WhatIsWrittenDuringAMove AMoveThatGoesWrong RateLimits/a_viewer StatusAndDeadLetters EverythingDerivedComesBack \
	OnlyWhatASenderCommits APausedWorker OneBillDatabaseHolds APoisonEvent AnEventOfALaterRelease
# One package at a time. A search engine that has just started opens the newest index first, and with more tests at once the oldest waits too long.
.PHONY: cluster
cluster: $(PGBOUNCER) $(WEED)
	go run -tags cluster ./devstack/testenv/install
	PATH="$(CURDIR)/$(<D):$$PATH:$(CURDIR)/$(dir $(WEED))" go test -tags cluster -p 1 -parallel 3 -timeout 20m ./e2e ./cmd/refract \
		-run "$$(printf '^Test%s|' $(CLUSTER_TESTS))^$$"

# Runs each fuzz target in turn. `make test` runs only their seeds.
# Shrinking is capped: by default it may take a minute for each new input, which is the whole run.
FUZZTIME ?= 60s
.PHONY: fuzz
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target"; go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit 1; \
	done

# Flags go in ARGS: make chaos ARGS='-seeds 20'
.PHONY: chaos failover soak
chaos: build
	go run ./e2e/chaos $(ARGS)

# STORES chooses the drills, each of which starts a stack of its own. Any ARGS replace -timed.
STORES ?= postgres mongo kafka redis search refract upgrade
failover: build $(if $(filter upgrade,$(STORES)),$(RELEASED))
	for store in $(STORES); do go run ./e2e/chaos -failover $$store -release $(RELEASED) $(or $(ARGS),-timed) || exit 1; done

soak: build
	go run ./e2e/chaos -soak 30m $(ARGS)

# SCALE=0.1 is a tenth of the data set. DIR=folder keeps the data for the next run, and ONLY=feed,lag chooses parts.
.PHONY: bench
bench: export PATH := $(CURDIR)/$(dir $(NODE)):$(PATH)
bench: servers $(NODE)
	@$(MAKE) --no-print-directory $(NODE_MODULES)
	go test ./bench -run '^$$' -bench '^BenchmarkScorecard$$' -benchtime 1x -timeout 2h

generate: $(SQLC) $(GQLGEN)
	$(SQLC) generate
	$(GQLGEN) generate

lint: $(LINT)
	$(LINT) run

alerts: $(PROMTOOL)
	$(PROMTOOL) test rules deploy/alerts_test.yml

# This only validates, so it needs no container engine.
compose: $(COMPOSE) $(PROMTOOL)
	POSTGRES_PASSWORD=a TOKEN_SECRET=b SEAL_SECRET=c GRAFANA_PASSWORD=d $(COMPOSE) -f deploy/compose.yml config --quiet
	$(PROMTOOL) check config deploy/prometheus.yml

# These two need Node on the PATH. The bundle is committed, so that the binary builds without it.
playground: $(NODE_MODULES)
	npm run build --workspace playground

clients: build $(NODE_MODULES)
	npm run generate --workspace clients --workspace web
	npm run lint
	npm test --workspace clients

$(NODE_MODULES): package-lock.json
	npm ci

$(PROMTOOL):
	.ci/install-promtool $(@D)

$(PGBOUNCER): .ci/install-pgbouncer
	.ci/install-pgbouncer $(@D)

# For the example, and for the benchmark's peer, which needs a newer Node than many machines have.
$(NODE):
	$(CONDA_CREATE) "$(CURDIR)/.tools/node" nodejs=24

$(WEED):
	$(CONDA_CREATE) "$(CURDIR)/.tools/seaweedfs" seaweedfs=4.18

$(COMPOSE):
	$(CONDA_CREATE) "$(CURDIR)/.tools/compose" docker-compose

$(RELEASED):
	mkdir -p $(@D)
	git archive $(RELEASE) | tar -x -C $(@D)
	go build -C $(@D) -buildvcs=false -o refract ./cmd/refract

$(SQLC):
	GOBIN="$(CURDIR)/$(@D)" CGO_ENABLED=0 go install github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)

$(GQLGEN):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/99designs/gqlgen@$(GQLGEN_VERSION)

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
