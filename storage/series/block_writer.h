/* Writes a block to a file, a page at a time. */
#pragma once

#include "decoder/model/profile.h"
#include "storage/series/block_index.h"
#include "storage/series/entries.h"

typedef struct {
    int fd;
    uint64_t size;
    int failure; /* the errno of the first write that failed */
    BlockIndex index;
    GString *gaps, *values; /* of the open page */
} BlockWriter;

BlockWriter block_writer_new(int fd);
void block_writer_clear(BlockWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlockWriter, block_writer_clear)

/* Rows come in the order that block_index.h gives. `reported` is joined, or NULL. */
void block_writer_add(BlockWriter *writer, BlockRow row, const Entries *entries,
                      const Reported *reported);

bool block_writer_finish(BlockWriter *writer, const Profile *dictionary, GError **error);
