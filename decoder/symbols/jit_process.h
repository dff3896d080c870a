/* The code that one process made for itself, from its fork or exec to its end, and the files that
 * name it. All of that code is one IMAGE_JIT. */
#pragma once

#include "decoder/symbols/elf/elf_file.h"
#include "decoder/symbols/jit/jit_dump.h"
#include "decoder/symbols/jit/jit_map.h"
#include "decoder/symbols/jit/jit_spans.h"
#include "decoder/symbols/search/finder.h"

typedef struct {
    bool searched;
    GMappedFile *contents; /* NULL if none was found */
    Candidate source;
} JitFile;

typedef struct JitProcess {
    struct Image *image;
    RecordedProcess life;
    struct JitProcess *parent; /* whose code it had when it started, or NULL */
    JitSpans mapped;           /* the code memory that it mapped itself, and when */

    struct Image *announced; /* its jitdump, or NULL */
    JitFile dump_file, map_file;
    JitDump *dump;
    JitMap *map;
    bool dump_is_timed; /* by the recording's clock */

    TimeRange
        stable; /* when all of jit_process_locate's results so far hold; the caller resets it */
} JitProcess;

void jit_process_free(JitProcess *process);

void jit_process_note_mapping(JitProcess *process, Segment range, uint64_t time);
void jit_process_announce_dump(JitProcess *process, struct Image *dump);
