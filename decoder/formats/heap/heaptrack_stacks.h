/* The tables that describe stacks in a heaptrack file. Rows are numbered from 1 in the order of
 * their records, 0 means none, and a record refers only to earlier rows. Numbers are in hex.
 *
 *     s [SIZE] TEXT                                    a string; SIZE from file version 3 on
 *     i ADDRESS MODULE [FUNCTION [FILE LINE]]...       an address, its innermost function first
 *     t ADDRESS_ROW CALLER_TRACE                       a trace
 */
#pragma once

#include "decoder/formats/common/builder.h"

typedef struct {
    Builder builder;
    GString *text; /* all strings, end to end */
    Vec(size_t) string_ends;
    Vec(uint32_t) locations; /* by address row; NO_INDEX for `operator new` */
    Vec(struct HeaptrackTrace) traces;
    Vec(uint32_t) path; /* scratch: the traces that still need a stack */
} HeaptrackStacks;

void heaptrack_stacks_init(HeaptrackStacks *self, Profile *profile);
void heaptrack_stacks_clear(HeaptrackStacks *self);

/* Removes a record's next field. False if it is missing or not a number. */
static inline bool heaptrack_take_number(Text *fields, uint64_t *number) {
    return text_to_number(text_take_word(fields), 16, number);
}

/* Each adds a row. The last two return false if the record is damaged. */
void heaptrack_add_string(HeaptrackStacks *self, Text string);
bool heaptrack_add_address(HeaptrackStacks *self, Text fields);
bool heaptrack_add_trace(HeaptrackStacks *self, Text fields);

/* The profile's stack for a trace, or NO_INDEX if there is no such trace. `is_truncated` says that
 * heaptrack left out its outer callers. */
uint32_t heaptrack_stack(HeaptrackStacks *self, uint64_t trace, bool *is_truncated);
