#include "tests/unit/support/jit.h"

#include <elf.h>

static bool find(SymbolFinder *finder, const SymbolRequest *request, Candidate *candidate) {
    const GString *contents = g_hash_table_lookup(((JitFinder *)finder)->files, request->path);
    SymbolKind kind = g_str_has_suffix(request->path, ".map") ? SYMBOL_JIT_MAP : SYMBOL_JIT_DUMP;
    if (!contents || request->kind != kind || candidate->next++)
        return false;
    candidate->fd = memory_file(contents->str, contents->len);
    candidate->origin = ORIGIN_UNVERIFIED_ATTACHMENT;
    return true;
}

static void count_accepted(SymbolFinder *finder) {
    ((JitFinder *)finder)->accepted++;
}

JitFinder jit_finder(void) {
    return (JitFinder){{.find = find, .accept = count_accepted},
                       g_hash_table_new(g_str_hash, g_str_equal)};
}

void jit_finder_clear(JitFinder *self) {
    g_hash_table_unref(self->files);
}

void offer_jit_file(JitFinder *self, const char *path, const GString *contents) {
    g_hash_table_insert(self->files, (gpointer)path, (gpointer)contents);
}

void write_code_memory(Writer *w, uint64_t start) {
    write_map(w, (MapSpec){.path = "//anon", .start = start, .size = 0x10000, .offset = start});
}

Bytes dump_new(bool big_endian, uint32_t padding, uint64_t flags) {
    Bytes dump = bytes_new(big_endian);
    put_u32(&dump, 0x4A695444, 1, 40, EM_X86_64, padding, APP_PID);
    put_u64(&dump, 0, flags);
    return dump;
}

void put_dump_record(Bytes *dump, uint32_t kind, uint64_t time, const Bytes *body) {
    put_u32(dump, kind, 16 + body->data->len);
    put_u64(dump, time);
    put_bytes(dump, body);
}

void put_load(Bytes *dump, LoadSpec load) {
    g_auto(Bytes) body = bytes_new(dump->big_endian);
    put_u32(&body, APP_PID, APP_PID);
    put_u64(&body, load.address, load.address, load.size, load.index);
    put_text(&body, load.name);
    put_filler(&body, 0x90, load.size);
    put_dump_record(dump, 0, load.time, &body);
}
