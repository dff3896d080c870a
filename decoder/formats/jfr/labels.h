/* The labels that Pyroscope's Java SDK sends beside a JFR file. A sample has the id of a context,
 * and this protobuf message gives each context's keys and values, as ids of its strings. */
#pragma once

#include "decoder/formats/common/builder.h"
#include "decoder/formats/jfr/chunk.h"

/* A zeroed one has no labels. */
typedef struct {
    Vec(Cursor) entries;
    IndexMap entry_index; /* by id, and the message's field */
    IndexMap tag_sets;    /* by a hash of a sample's context and span */
    bool has_too_many;    /* some sample passed MAX_TAGS or MAX_TAG_SETS, and lacks its tags */
} JfrLabels;

/* Borrows `message`, which may be zeroed. */
bool jfr_labels_read(JfrLabels *labels, Cursor message, GError **error);
void jfr_labels_clear(JfrLabels *labels);

/* The labels of the sample's context, with span_id and span_name if it has a span. */
uint32_t jfr_labels_tag_set(JfrLabels *labels, Builder *builder, const JfrRecord *sample);
