/* Tiny 64-bit ELF files with known symbols and call-frame rules, and a finder that offers them. */
#pragma once

#include <elf.h>

#include "decoder/symbols/search/finder.h"
#include "tests/unit/support/writer.h"

#define PROGRAM_ID "0123456789abcdef0123456789abcdef01234567"
#define OTHER_ID "fedcba9876543210fedcba9876543210fedcba98"

/* A program's code is the page at this file offset. */
enum {
    TEXT_OFFSET = 0x1000,
    TEXT_SIZE = 0x1000,
};

typedef struct {
    const char *name;
    uint64_t offset, size; /* in the file */
    Words rules;           /* the bytes of its call-frame instructions; none means no entry */
    bool is_signal_frame;
} FunctionSpec;

typedef struct {
    const FunctionSpec *functions; /* ends with a nameless one */
    const char *build_id;          /* NULL means PROGRAM_ID */
    uint16_t machine;              /* 0 means x86-64 */
    uint64_t bias;                 /* an ELF address less its file offset */
    bool stripped, debug_file;
} ProgramSpec;

/* At a function's entry the rules are those of a call on that machine. */
Bytes program_build(ProgramSpec program, bool big_endian);

/* Names the thread "app" and maps /bin/app, with PROGRAM_ID, at APP. */
void writer_start_program(Writer *w);

/* Offers every file of the kind that is asked for, whatever its path or build-id. */
typedef struct {
    SymbolFinder finder;
    struct {
        SymbolKind kind;
        Bytes bytes;
    } files[4];
    uint32_t count;
} TestFinder;

TestFinder test_finder(void);
void test_finder_clear(TestFinder *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestFinder, test_finder_clear)

void offer_program(TestFinder *self, ProgramSpec program, bool big_endian);
void offer_kallsyms(TestFinder *self, const char *text);
