/* The labels that tell the runs before a step from those after it. */
#pragma once

#include <stdbool.h>

#include "server/export/run_facts.h"

/* Runs, oldest first. One of those from `earliest` to `latest` is the first after the step, and at
 * least one comes before them. */
typedef struct {
    const RunFacts *runs;
    unsigned count, earliest, latest;
} StepPlace;

/* A change's `labels`, most telling first. If that one changes only once among those runs, `*at`
 * becomes the run at which it does. */
json_t *labels_across(StepPlace place, unsigned *at);

/* Whether it is a commit, a version or the like. `value` is an example, and may be NULL. */
bool label_names_code(const char *key, const char *value);
