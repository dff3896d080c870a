/* Finds a JIT process's jitdump and map, and looks addresses up in them.
 *
 * A jitdump is read when the first address needs it, because its names depend on the time. A map is
 * read after the last sample. */
#pragma once

#include "decoder/symbols/images.h"
#include "decoder/symbols/jit_process.h"

#define JIT_WARNING "jit-file"

/* Marks a location's address as an offset in the jitdump. The others are run-time addresses. */
#define JIT_DUMPED (UINT64_C(1) << 63)

/* The result is owned by its image, which is owned by `images`. `parent` may be NULL. */
JitProcess *jit_process_new(Images *images, RecordedProcess life, JitProcess *parent);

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
