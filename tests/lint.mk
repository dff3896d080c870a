# The linters. Included by the Makefile.

C_FILES := $(sort $(shell find decoder examples storage server tests -name '*.[ch]' -o -name '*.cc'))
SHELL_SCRIPTS := .ci/run $(sort $(shell find deploy examples server tests -name '*.sh'))
LINT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(SOURCES) $(UNIT_SOURCES) $(FUZZ_SOURCES) \
	tests/support/thread_sanitizer.c tests/bench/fill_series.c tests/cluster/bucket.c tests/faults/shim.c \
	tests/soak/service.c examples/shop/shop.c)
TIDY_STAMPS := $(LINT_OBJECTS:.o=.tidy)
LINTERS := lint-layout lint-format lint-shell lint-javascript lint-types lint-compile lint-tidy

.PHONY: lint format $(LINTERS)

lint:
	@deploy/install-packages.sh lint
	@$(MAKE) --keep-going --output-sync $(LINTERS)

format:
	clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layout: all
	@node tests/layout.js $(BUILD)

lint-shell:
	@shellcheck $(SHELL_SCRIPTS)

lint-javascript: node_modules
	@npx eslint --max-warnings 0 .

lint-types: node_modules
	@npx tsc

lint-compile: $(LINT_OBJECTS) $(BUILD)/assets.o
	@warnings=$$(cat $(^:.o=.warnings)) && [ -z "$$warnings" ] || { echo "$$warnings" >&2; exit 1; }

lint-tidy: $(TIDY_STAMPS)

# The object stands for the source and every header that it includes.
$(TIDY_STAMPS): $(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy tests/tidy.sh
	@tests/tidy.sh "$(CACHE)/tidy" $*.c $(COMPILE_FLAGS)
	@touch $@
