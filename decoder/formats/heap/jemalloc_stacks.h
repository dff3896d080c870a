/* The stacks of a jemalloc dump. They are return addresses, and the mappings that give them a
 * meaning come last, so they are kept as a tree until then. */
#pragma once

#include "decoder/formats/common/mappings.h"

/* A zeroed one is empty. Path 0 is the empty stack. */
typedef struct {
    Vec(struct AddressNode) nodes; /* path N is element N - 1 */
    IndexMap node_index;
    Vec(uint64_t) addresses; /* of the line being read */
    Vec(struct CodeMapping) code;
    bool has_main_stack; /* "[stack]" was listed, which comes after the files */
    bool has_unmapped;   /* set by jemalloc_stacks_finish: some address is in no mapping of code */
} JemallocStacks;

void jemalloc_stacks_clear(JemallocStacks *stacks);

/* Reads addresses, the leaf first. NO_INDEX if the text is anything else. */
uint32_t jemalloc_stacks_add_path(JemallocStacks *stacks, Text addresses);

/* Reads a line of /proc/PID/maps. False if it is not one. */
bool jemalloc_stacks_add_mapping(JemallocStacks *stacks, Builder *builder, Text line);

/* By path, its named stack without the allocator's own frames. The caller frees it. */
uint32_t *jemalloc_stacks_finish(JemallocStacks *stacks, Builder *builder,
                                 const DecodeOptions *options);
