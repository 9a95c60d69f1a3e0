export CGO_ENABLED = 0

LINT = go tool -modfile=tools/go.mod golangci-lint
# Runs a command in each example that is a module of its own, which keeps its libraries out of Squall's requirements.
IN_EXAMPLES = for module in $(dir $(wildcard examples/*/go.mod)); do (cd $$module && $(1)) || exit; done

## Using Squall

.PHONY: chaos chaos-long bench build

# Every algorithm and flawed variant, on real UDP processes.
chaos: build
	bin/chaos suite

# The same on nine more seeds, and then a long hunt of each correct algorithm. It takes about half an hour.
HUNT = 40s
chaos-long: chaos
	for seed in 1 2 3 4 5 6 7 8 9; do bin/chaos suite --seed $$seed || exit; done
	for name in $$(bin/chaos list --json | cut -d '"' -f 4 | grep -v +); do bin/chaos hunt $$name --budget $(HUNT) || exit; done

# The standard comparisons, in the simulator.
bench: build
	bin/bench suite

build:
	go build -o bin/ ./cmd/...

## Working on it

.PHONY: test portable race lint catalogue tidy

test:
	go test ./...
	$(call IN_EXAMPLES,go test ./...)
	$(MAKE) portable

# What macOS and Windows get in place of signals, raw sockets and exact timers, run here.
portable:
	go test -tags portable -run 'Fault|Crash|Cut|Long' ./harness

# The race detector needs a C compiler. By default it sleeps a second at each exit, and tests start many processes.
race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -short ./cluster/... ./harness/... ./internal/... ./cmd/disco

lint:
	$(LINT) run ./...
	$(LINT) run --build-tags portable ./cluster/udp/... ./cluster/proxy/... ./internal/child/...
	$(call IN_EXAMPLES,$$(cd ../.. && go tool -modfile=tools/go.mod -n golangci-lint) run ./...)

# docs/catalogue.md, from the algorithms' own descriptions. A test fails when it is out of date.
catalogue:
	go test ./impls -count 1 -run TestThePageIsCurrent -update

# The examples' modules must follow this one's requirements.
tidy:
	go mod tidy
	$(call IN_EXAMPLES,go mod tidy)

## Releasing it

PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
ARCHIVE = squall-$*.$(if $(filter windows-%,$*),zip,tar.gz)

.PHONY: dist test-release

# For each platform, an archive of the last commit with its commands in bin/, and a checksum. The source is there
# for "chaos new" to build against. Building in a clone keeps uncommitted changes out, and stamps the version.
dist: $(PLATFORMS:%=dist-%)
dist-%:
	rm -rf dist/$*
	git -c advice.detachedHead=false clone -q . dist/$*
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go -C dist/$* build -trimpath -buildvcs=true -o bin/ ./cmd/...
	git archive -o dist/$(ARCHIVE) --prefix=squall-$*/bin/ $$(printf ' --add-file=%s' dist/$*/bin/*) --prefix=squall-$*/ HEAD
	rm -rf dist/$*
	cd dist && sha256sum $(ARCHIVE) >$(ARCHIVE).sha256

# Installs the last commit as docs/install.md says, runs the suite with no source, and follows both tutorials from the archive.
test-release: dist-linux-amd64
	SQUALL_ARCHIVE=$(CURDIR)/dist/squall-linux-amd64.tar.gz go test ./chaostest -count 1 -timeout 30m -v -run TestRelease

## Taking the figures of docs/figures.md

.PHONY: bench-core bench-hunt bench-check bench-commands bench-alarms bench-disk bench-proxy bench-containers bench-programs

# The simulator and the UDP runtime, each beside its baseline.
bench-core:
	go test -run '^$$' -bench 'Simulated|UDP|Delay' -benchtime 5x ./internal/baselines

# How soon each strategy of a hunt finds the catalogue's flaws. It takes many minutes.
bench-hunt:
	go test -run '^$$' -bench Strategies -benchtime 12x -timeout 1h ./internal/baselines

# The history checker beside Porcupine and encoding/json. Set SQUALL_CORPUS for the recorded histories.
bench-check: build
	go run ./internal/benchcheck -chaos bin/chaos

# Every command on a small input, a usual one and one ten times larger.
bench-commands: build
	go run ./internal/benchcommands -bin bin

# How often a comparison finds a difference that is not there, and misses one that is.
bench-alarms:
	go test -run '^$$' -bench 'Alarms/sim' -benchtime 100x -timeout 1h ./harness/compare

# The queueing simulator beside SimPy, and a fitted disk model beside fio. It needs Debian's python3-simpy3
# and fio, and measures the disk that holds TMPDIR.
bench-disk:
	go test -run '^$$' -bench 'Phases|Fit' -benchtime 5x ./internal/baselines

# What chaos proxy adds to a round trip, beside Toxiproxy, which it fetches and builds.
bench-proxy:
	go test -run '^$$' -bench Proxy -benchtime 21x ./internal/baselines

# How long five containers take to start, and what linking testcontainers-go costs 100 UDP nodes.
bench-containers:
	go test -run '^$$' -bench . -benchtime 10x ./cluster/docker

# A program under "chaos test" beside bare pipes to it, and the waits before its first operation and its verdict.
bench-programs:
	go test -run '^$$' -bench Program -benchtime 3x ./internal/baselines
