/* What is known of a run besides its stacks. The archive and the command line both supply it. */
#pragma once

#include <jansson.h>
#include <stdint.h>

typedef struct {
    const char *id;         /* NULL if it is in no archive */
    int64_t time;           /* Unix seconds */
    double duration;        /* seconds of recording; 0 if unknown */
    json_t *labels;         /* an object of strings; may be NULL */
    json_t *recorded_names; /* from "cycles" to "cycles:u", for each event; may be NULL */
} RunFacts;

/* NULL if the run does not have it. */
static inline const char *run_label(const RunFacts *run, const char *key) {
    return json_string_value(json_object_get(run->labels, key));
}

static inline void run_facts_clear(RunFacts *run) {
    json_decref(run->labels);
    json_decref(run->recorded_names);
}
