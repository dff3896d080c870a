/* Heuristics that detect truncated text. No text format has an end marker, and a complete file may
 * lack its last newline, so the last record is compared with the earlier ones. */
#pragma once

#include "decoder/formats/common/builder.h"

/* The root frames seen so far: functions, or unnamed addresses. A zeroed one is empty. */
typedef struct {
    IndexMap index;
    Vec(bool) has_repeated;
    uint32_t singles;         /* roots seen only once */
    uint32_t known_functions; /* the number of functions when the latest stack ended */
    uint64_t stacks;
} Roots;

void roots_clear(Roots *roots);

/* Records the root of the builder's stack. Call it when the stack is complete, before finishing
 * it. */
void roots_add(Roots *roots, const Builder *builder);

/* Whether the builder's stack has a new root although that is unlikely. The share of roots seen
 * only once estimates the chance that a complete stack has a new one. */
bool roots_show_cut(const Roots *roots, const Builder *builder);

typedef enum {
    NAME_IS_NEW,
    NAME_STARTS_KNOWN, /* some function's name starts with it, and none is equal */
    NAME_IS_KNOWN,
} NameMatch;

/* Scans every function, so use it only for the last line. */
NameMatch match_name(const Profile *profile, Text text);

/* Which optional parts the frames so far have had. Zero is its initial state. */
typedef struct {
    bool has_module, has_offset;
} FrameStyle;

static inline void style_add(FrameStyle *style, const PrintedFrame *frame) {
    style->has_module |= text_size(frame->module) > 0;
    style->has_offset |= frame->has_offset;
}

/* Whether a frame on an unterminated line lacks a usual part, or is a prefix of a known name. */
bool style_shows_cut(const FrameStyle *style, const Builder *builder, const PrintedFrame *frame);

/* bcc and bpftrace sort their records by value. Zero is the initial state. */
typedef struct {
    uint64_t latest, rises;
    bool has_fallen;
} ValueOrder;

static inline void order_add(ValueOrder *order, uint64_t value) {
    order->rises += value > order->latest;
    order->has_fallen |= value < order->latest;
    order->latest = value;
}

/* Whether a value on an unterminated line breaks a long ascending run, which suggests lost
 * digits. */
static inline bool order_shows_cut(const ValueOrder *order, uint64_t value) {
    const uint64_t fewest_rises = 8;
    return !order->has_fallen && order->rises >= fewest_rises && value < order->latest;
}
