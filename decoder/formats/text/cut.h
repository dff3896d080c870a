/* Signs that text was cut short. No text format has an end mark, and a whole file may lack its last
 * newline, so the last record is compared with those before it. */
#pragma once

#include "decoder/formats/common/builder.h"

/* The roots of the stacks so far: functions, or addresses that have no name. Starts zeroed. */
typedef struct {
    IndexMap index;
    Vec(bool) has_repeated;
    uint32_t singles;         /* roots that have not */
    uint32_t known_functions; /* when the latest stack ended */
    uint64_t stacks;
} Roots;

void roots_clear(Roots *roots);

/* Notes the root of the builder's stack, which is whole and not yet finished. */
void roots_add(Roots *roots, const Builder *builder);

/* Whether the builder's stack ends in a frame that has never been a root, where that is unlikely.
 * The share of roots that came only once is the chance that a whole stack has a new one. */
bool roots_show_cut(const Roots *roots, const Builder *builder);

typedef enum {
    NAME_IS_NEW,
    NAME_STARTS_KNOWN, /* some function's name starts with it, and none is equal */
    NAME_IS_KNOWN,
} NameMatch;

/* Looks at every function, so it is for the last line only. */
NameMatch match_name(const Profile *profile, Text text);

/* The parts that the frames so far have had. Starts zeroed. */
typedef struct {
    bool has_module, has_offset;
} FrameStyle;

static inline void style_add(FrameStyle *style, const PrintedFrame *frame) {
    style->has_module |= text_size(frame->module) > 0;
    style->has_offset |= frame->has_offset;
}

/* Whether a frame on a line without an end lacks a part, or has the start of a known name. */
bool style_shows_cut(const FrameStyle *style, const Builder *builder, const PrintedFrame *frame);

/* bcc and bpftrace sort their records by value. Starts zeroed. */
typedef struct {
    uint64_t latest, rises;
    bool has_fallen;
} ValueOrder;

static inline void order_add(ValueOrder *order, uint64_t value) {
    order->rises += value > order->latest;
    order->has_fallen |= value < order->latest;
    order->latest = value;
}

/* Whether a value on a line without an end has lost digits, by breaking a long ascending order. */
static inline bool order_shows_cut(const ValueOrder *order, uint64_t value) {
    const uint64_t fewest_rises = 8;
    return !order->has_fallen && order->rises >= fewest_rises && value < order->latest;
}
