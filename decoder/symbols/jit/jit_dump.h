/* A jit-PID.dump: the log in which a runtime notes, with times, each piece of code that it loads or
 * moves. An instruction in that code is identified by its dump offset: its offset in the file,
 * which no later load reuses. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/symbols/jit/jit_spans.h"

enum {
    MAX_JIT_DUMP_RECORDS = 1 << 23 /* loads; a move counts as two */
};

typedef struct {
    uint16_t elf_machine;
    uint32_t pid;
    bool counts_cycles;  /* its times are not CLOCK_MONOTONIC's nanoseconds */
    uint64_t first_time; /* of its first record; 0 if it has none */
    bool from_v8;
    Cursor records;
} JitDumpHeader;

/* One load. Its cursors point into the file, and are empty where the runtime gave nothing. */
typedef struct {
    uint64_t offset, size; /* of its bytes in the file */
    uint64_t address;      /* where it was first loaded */
    Cursor name;
    Cursor lines;
    Cursor eh_frame;
} JitCode;

typedef struct JitDump JitDump;

/* Whether the base name is jit-PID.dump. */
bool jit_dump_is_path(const char *path);

/* False if it is not a jitdump. */
bool jit_dump_read_header(Cursor file, JitDumpHeader *header);

/* Borrows `file`. A file that is cut or damaged yields its intact records. */
JitDump *jit_dump_read(Cursor file, GError **error);
void jit_dump_free(JitDump *dump);

const JitDumpHeader *jit_dump_header(const JitDump *dump);
bool jit_dump_is_damaged(const JitDump *dump);

/* The dump offset of the code that was at `address` at `time`, or 0. Narrows `holds` to the times
 * that give the same answer. */
uint64_t jit_dump_locate(JitDump *dump, uint64_t address, uint64_t time, TimeRange *holds);

/* The same for an unknown time: 0 unless just one piece of code was ever there. */
uint64_t jit_dump_locate_timeless(JitDump *dump, uint64_t address);

/* The code that holds a dump offset, or NULL. */
const JitCode *jit_dump_code(const JitDump *dump, uint64_t dump_offset);

/* The source line of a dump offset in `code`, and its file; 0 if unknown. */
uint32_t jit_dump_line(const JitDump *dump, const JitCode *code, uint64_t dump_offset,
                       Cursor *file);
