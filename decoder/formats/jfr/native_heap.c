#include "decoder/formats/jfr/native_heap.h"

#include <stdbool.h>

/* Within one tick a free comes first, as it does in realloc. */
static int compare_calls(const void *left, const void *right) {
    const JfrHeapCall *a = left, *b = right;
    if (a->address != b->address)
        return ORDER(a->address, b->address);
    return a->sample.time != b->sample.time ? ORDER(a->sample.time, b->sample.time)
                                            : ORDER(a->sample.weight, b->sample.weight);
}

void jfr_native_heap_settle(JfrNativeHeap *heap) {
    vec_sort(&heap->calls, compare_calls);
    JfrHeapCall *calls = heap->calls.at;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < heap->calls.count; i++) {
        bool is_last = i + 1 == heap->calls.count || calls[i + 1].address != calls[i].address;
        if (is_last && calls[i].sample.weight)
            calls[kept++] = calls[i];
    }
    heap->calls.count = heap->settled = kept;
}

void jfr_native_heap_end_chunk(JfrNativeHeap *heap) {
    if (heap->calls.count / 2 >= heap->settled)
        jfr_native_heap_settle(heap);
}
