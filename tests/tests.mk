# Tests and the benchmark. Included by the Makefile.

UNIT_SOURCES := $(sort $(shell find tests -path 'tests/unit/*.c'))
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(UNIT_SOURCES)))
# These test a memory limit, under which the sanitizers cannot start, so they run in both builds.
PLAIN_UNIT_PROGRAMS := $(filter %/sandbox_test,$(UNIT_PROGRAMS))
BENCH_PROGRAMS := $(BUILD)/tests/bench/locations $(BUILD)/tests/bench/fill_series
BUCKET_PROGRAM := $(BUILD)/tests/cluster/bucket
UNIT_RUNS := $(UNIT_PROGRAMS:%=%.run)

# Outlives a work tree. Deleting it costs only time.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stackyard

# Debian's Python and Ruby are too old to name their functions to perf. Without micromamba, the
# tests use those on PATH.
RUNTIMES := $(if $(shell command -v micromamba),$(CACHE)/python-3.13-ruby-3.4/bin)
# Debian has neither py-spy nor rbspy.
PROFILERS := $(if $(RUNTIMES),$(CACHE)/py-spy-rbspy/bin)
# Debian's Go is too old for profile-guided optimisation.
NEW_GO := $(if $(RUNTIMES),$(CACHE)/go-1.26/bin)

# Nor has it an S3 server. Without micromamba, the tests use the weed on PATH, or are skipped.
SEAWEEDFS := $(if $(RUNTIMES),$(CACHE)/seaweedfs/bin)
# These read the Compose file and the Kubernetes manifests.
CONTAINER_TOOLS := $(if $(RUNTIMES),$(CACHE)/compose-kubectl/bin)

SANITIZED := $(BUILD)/sanitized
SANITIZED_BUILD := BUILD=$(SANITIZED) CC=gcc CPPFLAGS=-DSANITIZED LDFLAGS=-fuse-ld=lld \
	CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'

THREADS := $(BUILD)/threads
THREADS_BUILD := BUILD=$(THREADS) CC=gcc CPPFLAGS=-DSANITIZED CFLAGS='-O1 -g -fsanitize=thread' \
	LDFLAGS=tests/support/thread_sanitizer.c
THREAD_TESTS ?= $(sort $(wildcard tests/api/*.test.js))

CLUSTER_TESTS := $(sort $(wildcard tests/cluster/*.test.js))
NODE_TESTS ?= $(filter-out $(CLUSTER_TESTS),$(sort $(shell find tests -name '*.test.js')))
# What `test` runs on PostgreSQL and S3. `test-shared` runs SHARED_TESTS there.
STORAGE_TESTS := $(CLUSTER_TESTS) $(patsubst %,tests/api/%.test.js,attachments backup compression \
	durability edit-conflicts editing holds leases profile-list retention series-upkeep symbol-store)
SHARED_TESTS ?= $(CLUSTER_TESTS) $(sort $(wildcard tests/api/*.test.js))

.PHONY: test test-shared test-threads test-faults test-kills unit-programs unit-tests node-tests \
	plain sanitized bench soak $(UNIT_RUNS)

# Each step is a make of its own, which sees the libraries that the first one installed.
test:
	@deploy/install-packages.sh test
	@$(MAKE) plain $(RUNTIMES) $(PROFILERS) $(NEW_GO) $(SEAWEEDFS) $(CONTAINER_TOOLS)
	@$(MAKE) $(PLAIN_UNIT_PROGRAMS:%=%.run)
	@$(MAKE) --keep-going $(SANITIZED_BUILD) all fuzz-programs unit-tests fuzz-replays
	@$(MAKE) node-tests STACKYARD=$(SANITIZED)/stackyard
	@STACKYARD_TEST_STORES=shared $(MAKE) node-tests STACKYARD=$(SANITIZED)/stackyard NODE_TESTS='$(STORAGE_TESTS)'

test-shared:
	@deploy/install-packages.sh test
	@$(MAKE) all $(RUNTIMES) $(PROFILERS) $(NEW_GO) $(SEAWEEDFS) $(CONTAINER_TOOLS)
	@STACKYARD_TEST_STORES=shared $(MAKE) node-tests NODE_TESTS='$(SHARED_TESTS)'

test-threads:
	@deploy/install-packages.sh test
	@$(MAKE) $(THREADS_BUILD) all
	@$(MAKE) node-tests STACKYARD=$(THREADS)/stackyard NODE_TESTS='$(THREAD_TESTS)'

# After a failure, the next run leaves out the scenarios that have passed.
test-faults:
	@deploy/install-packages.sh test
	@STACKYARD_TEST_FAULTS=all STACKYARD_TEST_PASSED=$(BUILD)/faults-passed \
		$(MAKE) node-tests NODE_TESTS='$(wildcard tests/faults/*.test.js)'
	@rm $(BUILD)/faults-passed

test-kills: KILLS ?= 1000
test-kills:
	@deploy/install-packages.sh test
	@STACKYARD_TEST_KILLS=$(KILLS) $(MAKE) node-tests NODE_TESTS=tests/faults/kills.test.js

node-tests: STACKYARD ?= $(BUILD)/stackyard
node-tests: all node_modules $(BUCKET_PROGRAM)
	@STACKYARD=$(STACKYARD) PLAIN_STACKYARD=$(BUILD)/stackyard RUNTIMES=$(wildcard $(RUNTIMES)) \
		PROFILERS=$(wildcard $(PROFILERS)) NEW_GO=$(wildcard $(NEW_GO)) SEAWEEDFS=$(wildcard $(SEAWEEDFS)) \
		CONTAINER_TOOLS=$(wildcard $(CONTAINER_TOOLS)) \
		node tests/run.js $(NODE_TESTS)

bench:
	@deploy/install-packages.sh bench
	@$(MAKE) all node_modules $(BUILD)/tests/bench/fill_series $(SEAWEEDFS)
	STACKYARD=$(BUILD)/stackyard node tests/bench/run.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/extremes.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/jfr.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/dashboard.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/flame-chart.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/archive.js $(BUILD)/bench
	SEAWEEDFS=$(SEAWEEDFS) STACKYARD=$(BUILD)/stackyard node tests/bench/shared-stores.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/changes.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/series.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/small-uploads.js $(BUILD)/bench
	STACKYARD=$(BUILD)/stackyard node tests/bench/agent.js

soak:
	@deploy/install-packages.sh test
	@$(MAKE) all node_modules
	STACKYARD=$(BUILD)/stackyard node tests/soak/run.js

node_modules: package.json package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

$(RUNTIMES):
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge \
		python=3.13 ruby=3.4 || { rm -rf $(@D); exit 1; }

$(PROFILERS): | $(RUNTIMES)
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge \
		py-spy rbspy || { rm -rf $(@D); exit 1; }

$(NEW_GO): | $(PROFILERS)
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge \
		go=1.26 || { rm -rf $(@D); exit 1; }

$(SEAWEEDFS): | $(NEW_GO)
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge \
		seaweedfs=4.18 || { rm -rf $(@D); exit 1; }

$(CONTAINER_TOOLS): | $(SEAWEEDFS)
	micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge \
		docker-compose kubernetes-client=1.34 || { rm -rf $(@D); exit 1; }

unit-programs: $(UNIT_PROGRAMS)

unit-tests: $(UNIT_RUNS)

# All that the tests need of the plain build. After it, `lint` and `test` can run at the same time.
plain: all $(PLAIN_UNIT_PROGRAMS) $(BUCKET_PROGRAM) node_modules

sanitized:
	@$(MAKE) $(SANITIZED_BUILD) all unit-programs

$(UNIT_PROGRAMS) $(BENCH_PROGRAMS) $(BUCKET_PROGRAM): %: %.o $(UNIT_SUPPORT) $(LIBRARY_OBJECTS)
	@echo "  LD  $@"
	@$(CC) $(LINK_FLAGS) -o $@ $^ $(LDLIBS)

# GLib's slice allocator would hide leaks from the sanitizer.
$(UNIT_RUNS): %.run: %
	@G_SLICE=always-malloc $< >$<.log 2>&1 || { cat $<.log; echo "FAILED $<"; exit 1; }
	@echo "  ok  $< ($$(grep -c '^ok' $<.log) tests)"

-include $(UNIT_SOURCES:%.c=$(BUILD)/%.d) $(BENCH_PROGRAMS:=.d) $(BUCKET_PROGRAM).d
