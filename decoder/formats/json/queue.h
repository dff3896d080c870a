/* Holds an array until the members that give it meaning have been read, such as the weights that
 * follow the samples. It is written once and then read once. All but its last megabyte waits in a
 * scratch file, so memory does not grow with the number of samples. */
#pragma once

#include "decoder/base/vec.h"
#include "decoder/input/source.h"

typedef struct {
    const Scratch *scratch;
    size_t item_size;
    uint64_t count;    /* of the items pushed */
    Vec(uint8_t) tail; /* those that are not in the file */
    int fd;            /* -1 until the tail has overflowed */
    uint64_t file_size, file_offset;
    GString *block; /* the part of the file that is being read */
    const uint8_t *at, *end;
} Queue;

Queue queue_make(const Scratch *scratch, size_t item_size);
void queue_clear(Queue *queue);

bool queue_push(Queue *queue, const void *item, GError **error);

/* The caller takes no more than `count` items. */
bool queue_pop(Queue *queue, void *item, GError **error);
