#include "decoder/formats/perf/file/order.h"

/* Rounds can be huge, or missing altogether. Past either limit the older half of the queue is
 * handled early. */
enum {
    MAX_HELD_BYTES = 96 << 20,
    MAX_QUEUED = 1 << 19
};

/* How many of the sorted records are not after `time`. */
static uint32_t count_until(const QueuedRecord *records, uint32_t count, uint64_t time) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (records[middle].time <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Merges two adjacent runs in place. It moves only the parts that overlap in time. */
static void merge(Order *order, uint32_t start, uint32_t middle, uint32_t end) {
    QueuedRecord *queue = order->queue.at, *right = queue + middle, *right_end = queue + end;
    QueuedRecord *out = queue + start + count_until(queue + start, middle - start, right->time);
    uint32_t moved = (uint32_t)(right - out);
    if (!moved)
        return;
    vec_reserve(&order->merge_buffer, moved);
    const QueuedRecord *left = memcpy(order->merge_buffer.at, out, moved * sizeof *out);
    while (out < right && right < right_end)
        *out++ = right->time < left->time ? *right++ : *left++;
    memcpy(out, left, (size_t)(right - out) * sizeof *out);
}

/* Each ring's records arrive nearly sorted, so merging the runs beats a general sort. */
static void sort_queue(Order *order) {
    uint32_t *starts = order->descents.at; /* of the runs after the first */
    while (order->descents.count) {
        uint32_t count = order->descents.count, start = 0;
        for (uint32_t i = 0; i < count; i += 2) {
            uint32_t end = i + 1 < count ? starts[i + 1] : order->queue.count;
            merge(order, start, starts[i], end);
            starts[i / 2] = start = end;
        }
        order->descents.count = count / 2;
    }
}

/* Handles the first `count` records of the sorted queue. */
static void release(Order *order, uint32_t count) {
    if (!count)
        return;
    QueuedRecord *queue = order->queue.at;
    for (uint32_t done = 0; done < count;) {
        uint32_t end = done + order->handle(order->context, queue + done, count - done);
        for (; done < end; done++)
            block_unref(queue[done].block);
    }
    order->released_until = MAX(order->released_until, queue[count - 1].time);
    order->queue.count -= count;
    memmove(queue, queue + count, order->queue.count * sizeof *queue);
}

QueuedRecord *order_room(Order *order, uint32_t count) {
    vec_reserve(&order->queue, order->queue.count + count);
    return order->queue.at + order->queue.count;
}

void order_added(Order *order, uint32_t count) {
    if (!count)
        return;
    const QueuedRecord *added = order->queue.at + order->queue.count;
    uint64_t newest = order->newest, late = 0, previous = order->queue.count ? added[-1].time : 0;
    for (uint32_t i = 0; i < count; previous = added[i++].time) {
        if (G_UNLIKELY(added[i].time < previous))
            vec_push(&order->descents, order->queue.count + i);
        newest = MAX(newest, added[i].time);
        late += added[i].time < order->released_until;
    }
    order->newest = newest;
    order->late += late;
    order->queue.count += count;
    added->block->refcount += count;
    if (order->pool->bytes_in_use > MAX_HELD_BYTES + order->reserved_bytes ||
        order->queue.count >= MAX_QUEUED) {
        sort_queue(order);
        release(order, order->queue.count / 2);
    }
}

void order_add(Order *order, const Record *record, uint32_t attr, uint64_t time) {
    QueuedRecord *queued = order_room(order, 1);
    *queued = queued_record(record, attr, time);
    if (time)
        order_added(order, 1);
    else
        order->handle(order->context, queued, 1);
}

void order_release(Order *order, uint64_t time) {
    sort_queue(order);
    release(order, count_until(order->queue.at, order->queue.count, time));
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
    vec_clear(&order->descents);
}
