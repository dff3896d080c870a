/* The labels that an agent sends, as a series' labels. An agent cannot act on a refusal, so what
 * the rules for labels do not allow is repaired. */
#pragma once

#include "decoder/base/text.h"
#include "decoder/formats/common/span.h"

/* Adds to a JSON object, unless the value is empty or the key is empty or starts with "__".
 * `service_name` and `service.name` become `service`. */
void sent_labels_add(json_t *labels, Text key, Text value);

/* Call it last. Without a service's name among the labels, the service is `fallback` or, if that is
 * empty, the label `service`. Otherwise that label is kept as `exported_service`. */
void sent_labels_finish(json_t *labels, Text fallback);
