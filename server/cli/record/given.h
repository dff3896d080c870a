/* What the user's own `perf record` options have settled, so that ours can keep out of the way. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    GIVEN_EVENT = 1 << 0,
    GIVEN_RATE = 1 << 1,
    GIVEN_CALL_GRAPH = 1 << 2,
    GIVEN_CLOCK = 1 << 3,
    GIVEN_BUFFERS = 1 << 4,
    GIVEN_COMPRESSION = 1 << 5, /* chosen, or ruled out by an option that it does not work with */
    GIVEN_BUILD_IDS = 1 << 6,
    GIVEN_BPF_EVENTS = 1 << 7,
    GIVEN_TARGET = 1 << 8,  /* something other than a command to record */
    GIVEN_RENAMES = 1 << 9, /* perf adds a time to the output's name */
    GIVEN_OUTPUT = 1 << 10,
    GIVEN_CONTROL = 1 << 11, /* of when the events are enabled */
    GIVEN_PROCESS = 1 << 12, /* a target that can exit */
    GIVEN_CPUS = 1 << 13,    /* a target that perf follows on whole CPUs */
} GivenTopic;

typedef struct {
    unsigned topics;    /* GivenTopic */
    const char *output; /* borrowed from the words; NULL unless -o gives one */
    const char *tasks;  /* the same for the ids that -p or -t gives, separated by commas */
} Given;

/* Reads the words as perf does: short options may be bundled, long ones shortened or negated. */
Given given_read(char **words);
