# Fuzzing, and the replay of what it has found. Included by the Makefile.

FUZZ_SOURCES := $(sort $(wildcard tests/fuzz/*.c))
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(filter %_fuzz.c,$(FUZZ_SOURCES)))
FUZZ_PROGRAMS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/%_fuzz)
FUZZ_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_fuzz.c %/replay.c,$(FUZZ_SOURCES)))
FUZZ_REPLAYS := $(patsubst tests/fuzz/kept/%,replay-%,$(wildcard tests/fuzz/kept/*))

FUZZ_TARGETS ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 300
FUZZING := $(BUILD)/fuzz
FUZZ_BUILD := BUILD=$(FUZZING) CC=clang CPPFLAGS='-DSANITIZED -DFUZZING' FUZZ_MAIN= \
	LDFLAGS='-fsanitize=fuzzer -fuse-ld=lld' \
	CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
COVERAGE := $(BUILD)/coverage
COVERAGE_BUILD := BUILD=$(COVERAGE) CC=clang CPPFLAGS='-DSANITIZED -DFUZZING' LDFLAGS=-fuse-ld=lld \
	CFLAGS='-O0 -fprofile-instr-generate -fcoverage-mapping'
FUZZ_MAIN ?= $(BUILD)/tests/fuzz/replay.o

.PHONY: fuzz fuzz-coverage fuzzers fuzz-programs fuzz-seeds fuzz-replays $(FUZZ_REPLAYS)

fuzz:
	@deploy/install-packages.sh fuzz
	@$(MAKE) fuzzers fuzz-seeds
	@tests/fuzz/run.sh $(FUZZING) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzz-coverage:
	@deploy/install-packages.sh fuzz
	@$(MAKE) $(COVERAGE_BUILD) fuzz-programs
	@[ -d $(FUZZING)/seeds ] || $(MAKE) fuzz-seeds
	@tests/fuzz/coverage.sh $(COVERAGE) $(FUZZING) $(FUZZ_TARGETS)

fuzzers:
	@$(MAKE) $(FUZZ_BUILD) fuzz-programs

fuzz-programs: $(FUZZ_PROGRAMS)

fuzz-seeds:
	@rm -rf $(FUZZING)/seeds
	@SEED_FOLDER=$(abspath $(FUZZING)/seeds) $(MAKE) unit-tests
	@tests/fuzz/make-seeds.sh $(FUZZING)/seeds
	@tests/fuzz/make-dictionaries.sh $(FUZZING)/dictionaries $(FUZZ_NAMES)

# tests/fuzz/scripted_worker.c stands in for the worker's process, and a target may stand in for more.
%/s3_reply_fuzz: REPLACED := %/storage/objects/s3/exchange.o
$(FUZZ_PROGRAMS): %: %.o $(FUZZ_MAIN) $(FUZZ_SUPPORT) $(UNIT_SUPPORT) \
		$(filter-out %/server/worker/process.o,$(LIBRARY_OBJECTS))
	@echo "  LD  $@"
	@$(CC) $(LINK_FLAGS) -o $@ $(filter-out $(REPLACED),$^) $(LDLIBS)

fuzz-replays: $(FUZZ_REPLAYS)

$(FUZZ_REPLAYS): replay-%: $(BUILD)/tests/fuzz/%_fuzz
	@G_SLICE=always-malloc G_DEBUG=fatal-criticals $< tests/fuzz/kept/$*/* >$<.log 2>&1 || \
		{ cat $<.log; echo "FAILED $<"; exit 1; }
	@echo "  ok  $< ($(words $(wildcard tests/fuzz/kept/$*/*)) inputs)"

-include $(FUZZ_SOURCES:%.c=$(BUILD)/%.d)
