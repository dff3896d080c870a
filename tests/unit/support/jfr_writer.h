/* Writes JFR chunks. Nothing here comes from the decoder.
 *
 * A type is declared as "ID NAME field:TYPE_ID ...", where the id is followed by * for a constant
 * and by [] for an array. Values are separated by commas: a number, 'UTF-8, "UTF-16, ^Latin-1, #KEY
 * for a pooled string, or f for a float. */
#pragma once

#include "tests/unit/support/bytes.h"

#define JFR_START UINT64_C(1700000000000000000)

typedef struct {
    Bytes body;
    uint64_t start, duration, start_ticks, ticks_per_second;
    bool is_open;
} JfrWriter;

/* The chunk begins at JFR_START and tick 1000, and has a tick for each microsecond. */
JfrWriter jfr_writer_new(void);
void jfr_writer_clear(JfrWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JfrWriter, jfr_writer_clear)

/* One type on each line. */
void jfr_put_metadata(JfrWriter *writer, const char *types);

/* The values start with the type's id. */
void jfr_put_event(JfrWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A checkpoint with one constant. The values start with the type's id and the key. */
void jfr_put_constant(JfrWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends the chunk to `file`, and returns that. */
GString *jfr_append_chunk(GString *file, const JfrWriter *writer);
