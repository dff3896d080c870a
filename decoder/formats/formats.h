/* The input formats. A new one is a reader and a row of the table. */
#pragma once

#include "decoder/formats/common/reader.h"

enum {
    HEAD_SIZE = 4096
};

typedef struct {
    const char *name;
    Recogniser *recognise;
    Reader *read;
    /* It holds addresses and has a magic number. The others bring their names, and are known only
     * by their look. */
    bool is_recording;
} Format;

/* NULL if there is none. */
const Format *format_named(const char *name);
const Format *format_of(Window *input); /* which is not consumed */

/* For input of no format: fails, naming the cause, if it is text that comes close to one. */
bool format_check_near_misses(Window *input, GError **error);

/* Their names, separated by commas. The caller frees it. */
char *format_list(void);

/* Up to HEAD_SIZE bytes from the start of `input`, which are not consumed. */
Cursor head_of(Window *input);
