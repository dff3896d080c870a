/* Reads from the `diff` route's JSON what changed, with each change counted once. */
#pragma once

#include <stdbool.h>

#include "decoder/base/vec.h"
#include "server/base/json_member.h"

/* A caller that is a cause, or a changed function that no caller accounts for. */
typedef struct {
    const json_t *row;
    bool is_caller;
} Finding;

typedef Vec(Finding) Findings;

/* Increases and then decreases, each largest first. The caller clears the result. */
Findings findings_of(const json_t *diff);

static inline bool has_verdict(const json_t *row, const char *verdict) {
    return g_str_equal(text_in(row, "verdict"), verdict);
}

static inline bool has_changed(const json_t *row) {
    return has_verdict(row, "increase") || has_verdict(row, "decrease");
}

/* The row's own change or, without a verdict, the difference of its means. */
double row_change(const json_t *row);
