# Tests, linters and the benchmark. Included by the Makefile.

UNIT_SOURCES := $(sort $(shell find tests -path 'tests/unit/*.c'))
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(UNIT_SOURCES)))
UNIT_RUNS := $(UNIT_PROGRAMS:%=%.run)

SANITIZED := $(BUILD)/sanitized
SANITIZED_BUILD := BUILD=$(SANITIZED) CC=gcc CPPFLAGS=-DSANITIZED \
	CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'

.PHONY: unit-programs unit-tests sanitized $(UNIT_RUNS)

unit-programs: $(UNIT_PROGRAMS)

unit-tests: $(UNIT_RUNS)

sanitized:
	@$(MAKE) $(SANITIZED_BUILD) all unit-programs

$(UNIT_PROGRAMS): %: %.o $(UNIT_SUPPORT) $(LIBRARY_OBJECTS)
	@echo "  LD  $@"
	@$(CC) $(LINK_FLAGS) -o $@ $^ $(LDLIBS)

# GLib's slice allocator would hide leaks from the sanitizer.
$(UNIT_RUNS): %.run: %
	@G_SLICE=always-malloc $< >$<.log 2>&1 || { cat $<.log; echo "FAILED $<"; exit 1; }
	@echo "  ok  $< ($$(grep -c '^ok' $<.log) tests)"

-include $(UNIT_SOURCES:%.c=$(BUILD)/%.d)
