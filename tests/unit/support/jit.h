/* Perf maps and jitdumps, and a finder that offers them by path. */
#pragma once

#include "decoder/symbols/search/finder.h"
#include "tests/unit/support/writer.h"

#define CODE UINT64_C(0x7f0000000000)
#define MAP_PATH "/tmp/perf-100.map"
#define DUMP_PATH "/srv/jit-100.dump"

typedef struct {
    SymbolFinder finder;
    GHashTable *files; /* path to GString, which is borrowed */
    unsigned accepted;
} JitFinder;

JitFinder jit_finder(void);
void jit_finder_clear(JitFinder *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JitFinder, jit_finder_clear)
void offer_jit_file(JitFinder *self, const char *path, const GString *contents);

/* Maps 64 KiB of anonymous code memory at `start`. */
void write_code_memory(Writer *w, uint64_t start);

/* The header of an x86-64 jitdump of APP_PID. */
Bytes dump_new(bool big_endian, uint32_t padding, uint64_t flags);
void put_dump_record(Bytes *dump, uint32_t kind, uint64_t time, const Bytes *body);

typedef struct {
    const char *name;
    uint64_t time, address, size, index;
} LoadSpec;

void put_load(Bytes *dump, LoadSpec load);
