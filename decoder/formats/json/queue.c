#include "decoder/formats/json/queue.h"

#include <string.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/fuzzing.h"

enum {
    BLOCK_ITEMS = 1 << TABLE_BITS(16, 4)
};

Queue queue_make(const Scratch *scratch, size_t item_size) {
    return (Queue){scratch, item_size, .fd = -1};
}

void queue_clear(Queue *queue) {
    vec_clear(&queue->tail);
    fd_clear(&queue->fd);
    if (queue->block)
        g_string_free(g_steal_pointer(&queue->block), TRUE);
}

static bool write_tail(Queue *queue, GError **error) {
    if (queue->fd < 0)
        queue->fd = queue->scratch->create(queue->scratch->context, error);
    if (queue->fd < 0 ||
        !scratch_write(queue->scratch, queue->fd, queue->tail.at, queue->tail.count, error))
        return false;
    queue->file_size += queue->tail.count;
    queue->tail.count = 0;
    return true;
}

bool queue_push(Queue *queue, const void *item, GError **error) {
    if (queue->tail.count == BLOCK_ITEMS * queue->item_size && !write_tail(queue, error))
        return false;
    vec_reserve(&queue->tail, queue->tail.count + queue->item_size);
    memcpy(queue->tail.at + queue->tail.count, item, queue->item_size);
    queue->tail.count += (uint32_t)queue->item_size;
    queue->count++;
    return true;
}

static bool read_block(Queue *queue, GError **error) {
    if (queue->file_offset == queue->file_size) {
        queue->at = queue->tail.at;
        queue->end = queue->at + queue->tail.count;
        return true;
    }
    size_t size = BLOCK_ITEMS * queue->item_size;
    g_autoptr(Source) file = source_from_fd(queue->fd);
    queue->block = queue->block ? g_string_truncate(queue->block, 0) : g_string_new(NULL);
    if (!source_append(file, queue->file_offset, size, queue->block, error))
        return false;
    queue->file_offset += size;
    queue->at = (const uint8_t *)queue->block->str;
    queue->end = queue->at + size;
    return queue->block->len == size || fail(error, ERROR_INTERNAL, "a scratch file has shrunk");
}

bool queue_pop(Queue *queue, void *item, GError **error) {
    if (queue->at == queue->end && !read_block(queue, error))
        return false;
    memcpy(item, queue->at, queue->item_size);
    queue->at += queue->item_size;
    return true;
}
