VERSION := 0.2.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-print-directory
# Every core, unless the command line has a -j of its own. Sub-makes share the parent's jobs.
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

LIBRARIES := glib-2.0 gnutls jansson libarchive libcurl libdeflate libdw libelf libmicrohttpd \
	libpq libseccomp libxxhash libzstd sqlite3 yajl zlib
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 \
	-Wno-format-nonliteral -Wno-missing-field-initializers
# Other people's headers are system headers, so that only our own code is warned about.
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
COMPILE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSTACKYARD_VERSION='"$(VERSION)"' \
	-I. $(LIBRARY_FLAGS) $(WARNINGS) -pthread -fstack-protector-strong $(CPPFLAGS) $(CFLAGS)
LINK_FLAGS = -pthread -Wl,--as-needed,-z,relro,-z,now $(CFLAGS) $(LDFLAGS)
LDLIBS += $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lZydis -liberty -lm

SOURCES := $(sort $(shell find decoder storage server -name '*.c'))
ASSETS := $(sort $(shell find web -name '*.html' -o -name '*.css' -o -name '*.js' -o -name '*.png'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/assets.o
LIBRARY_OBJECTS := $(filter-out $(BUILD)/server/main.o,$(OBJECTS))

.PHONY: all run demo clean check-packages

all: $(BUILD)/stackyard

run:
	@deploy/install-packages.sh build
	@$(MAKE) all
	$(BUILD)/stackyard serve $(ARGS)

demo:
	@deploy/install-packages.sh demo
	@$(MAKE) all
	@examples/demo.sh $(BUILD)/stackyard

clean:
	rm -rf $(BUILD)

check-packages:
	@pkg-config --exists $(LIBRARIES) capstone 2>/dev/null || deploy/install-packages.sh --explain build

$(BUILD)/stackyard: $(OBJECTS)
	@echo "  LD  $@"
	@$(CC) $(LINK_FLAGS) -o $@ $^ $(LDLIBS)

# libcurl is loaded when it is first called, by the name that the linker would have recorded.
LIBCURL = $(shell objdump -p $$(pkg-config --variable=libdir libcurl)/libcurl.so | awk '/SONAME/ { print $$2 }')
%/libcurl.o %/libcurl.tidy: COMPILE_FLAGS += -DLIBCURL='"$(LIBCURL)"'

# A warning does not stop the build. It is kept beside the object, and fails `make lint`.
KEEP_WARNINGS = 2>$(@:.o=.warnings); status=$$?; cat $(@:.o=.warnings) >&2; exit $$status

$(BUILD)/%.o: %.c Makefile | check-packages
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(CCACHE) $(CC) $(COMPILE_FLAGS) -MMD -MP -c -o $@ $< $(KEEP_WARNINGS)

# The folders are listed so that removing a file counts as a change.
$(BUILD)/assets.o: server/api/embed-assets.sh $(ASSETS) $(sort $(dir $(ASSETS))) | check-packages
	@mkdir -p $(@D)
	@echo "  CC  web/"
	@$< $(ASSETS) | $(CC) $(COMPILE_FLAGS) -fno-lto -c -o $@ -x c - $(KEEP_WARNINGS)

include deploy/deploy.mk tests/tests.mk tests/fuzz.mk tests/lint.mk

-include $(OBJECTS:.o=.d)
