#include "decoder/formats/perf/file/order.h"

#include "decoder/base/pages.h"

/* Rounds can be huge, or missing altogether. Past either limit the older half of the queue is
 * handled early. */
enum {
    MAX_HELD_BYTES = 96 << 20,
    MAX_QUEUED = 1 << 19
};

static uint32_t run_end(const QueuedRecord *queue, uint32_t start, uint32_t count) {
    uint32_t end = MIN(start + 1, count);
    while (end < count && queue[end - 1].time <= queue[end].time)
        end++;
    return end;
}

static void merge(const QueuedRecord *from, uint32_t start, uint32_t middle, uint32_t end,
                  QueuedRecord *to) {
    uint32_t left = start, right = middle, out = start;
    while (left < middle && right < end)
        to[out++] = from[right].time < from[left].time ? from[right++] : from[left++];
    memcpy(to + out, from + left, (middle - left) * sizeof *to);
    memcpy(to + out + middle - left, from + right, (end - right) * sizeof *to);
}

/* Each ring's records arrive nearly sorted, so merging the runs beats a general sort. */
static void sort_queue(Order *order) {
    uint32_t count = order->queue.count;
    while (run_end(order->queue.at, 0, count) < count) {
        vec_reserve(&order->merge_buffer, count);
        for (uint32_t start = 0, end = 0; start < count; start = end) {
            uint32_t middle = run_end(order->queue.at, start, count);
            end = run_end(order->queue.at, middle, count);
            merge(order->queue.at, start, middle, end, order->merge_buffer.at);
        }
        __typeof__(order->queue) sorted = order->merge_buffer;
        order->merge_buffer = order->queue;
        order->queue = sorted;
        order->queue.count = count;
    }
}

/* Handles up to `max_count` of the oldest records, as far as time `until`. */
static void release(Order *order, uint64_t until, uint32_t max_count) {
    enum {
        LOOK_AHEAD = 8,
        FIELDS_SIZE = 320, /* of a sample with registers, up to its stack dump */
    };
    sort_queue(order);
    QueuedRecord *queue = order->queue.at;
    uint32_t done = 0;
    for (; done < max_count && queue[done].time <= until; done++) {
        if (done + LOOK_AHEAD < max_count) {
            const QueuedRecord *ahead = &queue[done + LOOK_AHEAD];
            const uint8_t *body = ahead->block->data + ahead->body_at;
            prefetch_line(body);
            prefetch_line(body + 64);
            prefetch_line(body + ahead->size - 1);
            if (ahead->size > FIELDS_SIZE)
                prefetch_range(body, FIELDS_SIZE);
        }
        const QueuedRecord *next = &queue[done];
        Record record = {
            next->type, next->misc,
            cursor_over(next->block->data + next->body_at, next->size, order->big_endian),
            next->block};
        order->handle(order->context, &record, next->attr, next->time);
        block_unref(next->block);
    }
    if (!done)
        return;
    order->released_until = MAX(order->released_until, queue[done - 1].time);
    order->queue.count -= done;
    memmove(queue, queue + done, order->queue.count * sizeof *queue);
}

void order_add(Order *order, const Record *record, uint32_t attr, uint64_t time) {
    if (G_UNLIKELY(time == 0)) {
        order->handle(order->context, record, attr, time);
        return;
    }
    QueuedRecord queued = {
        .time = time,
        .block = block_ref(record->block),
        .body_at = (uint32_t)(record->body.at - record->block->data),
        .size = (uint16_t)cursor_left(&record->body),
        .misc = record->misc,
        .type = (uint16_t)record->type,
        .attr = (uint16_t)attr,
    };
    vec_push(&order->queue, queued);
    order->newest = MAX(order->newest, time);
    order->late += time < order->released_until;
    if (G_UNLIKELY(order->pool->bytes_in_use > MAX_HELD_BYTES + order->reserved_bytes ||
                   order->queue.count >= MAX_QUEUED))
        release(order, UINT64_MAX, order->queue.count / 2);
}

void order_release(Order *order, uint64_t time) {
    release(order, time, order->queue.count);
}

void order_end_round(Order *order) {
    order_release(order, order->newest_at_last_round);
    order->newest_at_last_round = order->newest;
}

void order_flush(Order *order) {
    order_release(order, UINT64_MAX);
}

void order_clear(Order *order) {
    for (uint32_t i = 0; i < order->queue.count; i++)
        block_unref(order->queue.at[i].block);
    vec_clear(&order->queue);
    vec_clear(&order->merge_buffer);
}
