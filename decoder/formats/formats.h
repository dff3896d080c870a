/* The table of input formats. To add one, write a reader and add a row. */
#pragma once

#include "decoder/formats/common/reader.h"
#include "decoder/formats/refusals.h"

enum {
    HEAD_SIZE = 4096
};

typedef struct {
    const char *name;
    Recogniser *recognise;
    Reader *read;
    /* It is recognised from HEAD_SIZE bytes. The others are given WINDOW_MAX_PEEK. */
    bool has_magic;
    /* Its stacks are walked here, and it outranks every other profile in its archive. */
    bool is_perf_data;
    /* It may name no event, and then its reader uses DecodeOptions.event. */
    bool takes_event;
} Format;

/* These two return NULL if no format matches. */
const Format *format_named(const char *name);
const Format *format_of(Window *input); /* does not consume the input */

/* For unrecognised input: the other tool's file that it is, or NULL. */
const Refusal *format_refusal_of(Window *input);

/* For unrecognised input. Fails, naming the cause, if it is such a file, or text that nearly
 * matches a format. */
bool format_check_near_misses(Window *input, GError **error);

/* The formats' names, separated by commas. The caller frees the result. */
char *format_list(void);

/* Up to HEAD_SIZE bytes from the start of `input`, which are not consumed. */
Cursor head_of(Window *input);
