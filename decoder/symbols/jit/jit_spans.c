/* The sorted array is an interval tree: the middle of any slice is that subtree's root. */
#include "decoder/symbols/jit/jit_spans.h"

void jit_spans_add(JitSpans *spans, uint64_t start, uint64_t size, uint64_t since, uint32_t value) {
    if (start + size <= start)
        return;
    JitSpan span = {start, start + size, since, value, .sequence = spans->list.count};
    vec_push(&spans->list, span);
    spans->indexed = false;
}

void jit_spans_clear(JitSpans *spans) {
    vec_clear(&spans->list);
}

static int by_age(const JitSpan *a, const JitSpan *b) {
    return a->since != b->since ? ORDER(a->since, b->since) : ORDER(a->sequence, b->sequence);
}

static int by_start(const void *left, const void *right) {
    const JitSpan *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : by_age(a, b);
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the logarithm of the count. */
static JitSpan summarise(JitSpan *slice, uint32_t count) {
    if (!count)
        return (JitSpan){0};
    JitSpan *root = slice + count / 2;
    JitSpan left = summarise(slice, count / 2), right = summarise(root + 1, (count - 1) / 2);
    root->max_end = MAX(left.max_end, right.max_end);
    root->max_end = MAX(root->max_end, root->end);
    root->newest = MAX(left.newest, right.newest);
    root->newest = MAX(root->newest, root->since);
    return *root;
}

typedef struct {
    uint64_t address, time;
    const JitSpan *best;
    uint64_t replaced_at;
} Search;

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
static void search_slice(Search *search, const JitSpan *slice, uint32_t count) {
    for (; count; count /= 2) {
        const JitSpan *root = slice + count / 2;
        if (root->max_end <= search->address ||
            (search->best && root->newest < search->best->since))
            return;
        if (root->start > search->address)
            continue;
        search_slice(search, root + 1, (count - 1) / 2);
        if (search->address >= root->end)
            continue;
        if (root->since > search->time)
            search->replaced_at = MIN(search->replaced_at, root->since);
        else if (!search->best || by_age(root, search->best) > 0)
            search->best = root;
    }
}

const JitSpan *jit_spans_find_during(JitSpans *spans, uint64_t address, uint64_t time,
                                     TimeRange *holds) {
    if (!spans->indexed) {
        vec_sort(&spans->list, by_start);
        summarise(spans->list.at, spans->list.count);
        spans->indexed = true;
    }
    Search search = {address, time, NULL, END_OF_TIME};
    search_slice(&search, spans->list.at, spans->list.count);
    time_range_narrow(holds, search.best ? search.best->since : 0, search.replaced_at);
    return search.best;
}

const JitSpan *jit_spans_find(JitSpans *spans, uint64_t address, uint64_t time) {
    return jit_spans_find_during(spans, address, time, &ALWAYS);
}
