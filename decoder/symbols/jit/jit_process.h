/* The code that one process made for itself, from its fork or exec to its end, and the files that
 * name it. All of that code is one IMAGE_JIT.
 *
 * A jitdump is read when the first address needs it, because its names depend on the time. A map is
 * read after the last sample. */
#pragma once

#include "decoder/symbols/images.h"
#include "decoder/symbols/jit/jit_dump.h"
#include "decoder/symbols/jit/jit_map.h"
#include "decoder/symbols/jit/jit_spans.h"

#define JIT_WARNING "jit-file"

/* Marks a location's address as an offset in the jitdump. The others are run-time addresses. */
#define JIT_DUMPED (UINT64_C(1) << 63)

typedef struct {
    bool searched;
    GMappedFile *contents; /* NULL if none was found */
    Candidate source;
} JitFile;

typedef struct JitProcess {
    Image *image;
    RecordedProcess life;
    struct JitProcess *parent; /* whose code it had when it started, or NULL */
    JitSpans mapped;           /* the code memory that it mapped itself, and when */

    Image *announced; /* its jitdump, or NULL */
    JitFile dump_file, map_file;
    JitDump *dump;
    JitMap *map;
    bool dump_is_timed; /* by the recording's clock */

    TimeRange
        stable; /* when all of jit_process_locate's results so far hold; the caller resets it */
} JitProcess;

/* The result is owned by its image, which is owned by `images`. `parent` may be NULL. */
JitProcess *jit_process_new(Images *images, RecordedProcess life, JitProcess *parent);
void jit_process_free(JitProcess *process);

void jit_process_note_mapping(JitProcess *process, Segment range, uint64_t time);
void jit_process_announce_dump(JitProcess *process, Image *dump);

/* Whether jit_process_locate would look for a file. */
bool jit_process_awaits_dump(const JitProcess *process);

/* Turns a run-time address into a location's, as of `images->now`. Returns the image that it
 * belongs to, which is an ancestor's for inherited code that a jitdump describes. */
Image *jit_process_locate(JitProcess *process, Images *images, uint64_t *address);

/* The rule at a location's address, for the caller to free, or NULL. */
FrameRule *jit_process_rule(JitProcess *process, Images *images, uint64_t address,
                            const Arch *arch);

/* Its own map, searched for once. NULL if there is none. */
JitMap *jit_process_map(JitProcess *process, Images *images);
