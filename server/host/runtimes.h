/* How each runtime that compiles or interprets code is made to name that code to perf. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define VERSION(major, minor, patch) ((major)*1000000U + (minor)*1000U + (patch))

/* Of two processes that are recorded together, the later value serves both. */
typedef enum {
    CALL_GRAPH_FRAME_POINTERS,
    CALL_GRAPH_DWARF,
    CALL_GRAPH_DEEP_DWARF, /* for a runtime's frames on top of native ones */
} CallGraph;

/* The words for `perf record`. */
const char *call_graph_option(CallGraph call_graph);

typedef enum {
    RUNTIME_JVM,
    RUNTIME_NODE,
    RUNTIME_PYTHON,
    RUNTIME_COUNT
} RuntimeKind;

/* Something in a command or its scripts that the options would break, or that defeats them. */
typedef struct {
    const char *pattern, *reason;
} RuntimeConflict;

/* All patterns are regular expressions. */
typedef struct {
    const char *name; /* as in module_facts.h */
    const char *title;
    const char *program;         /* its usual name */
    const char *program_pattern; /* for a base name */
    const char *version_option;
    unsigned oldest; /* the first version that may be given the options */
    const char *oldest_text;
    const char *variable, *value; /* in the environment */
    bool value_is_options;        /* so the user's own can follow it */
    const char *chosen_pattern;   /* finds that the user has decided about the perf map */
    RuntimeConflict conflicts[2];
    const char *own_profiler; /* what to record with instead */
} RuntimeSetup;

extern const RuntimeSetup runtime_setups[RUNTIME_COUNT];

/* These give NULL for any other name. */
const RuntimeSetup *runtime_setup_named(const char *name);
const RuntimeSetup *runtime_setup_of_program(const char *path);

/* Runs the program to ask for its version, which is 0 if it does not tell. */
unsigned runtime_version(const RuntimeSetup *setup, const char *path);

/* Runs one of a runtime's programs for a limited time, without the options that the environment has
 * for the user's programs. Gives all that it printed, for the caller to free, or NULL if it could
 * not be started. `succeeded` may be NULL. */
char *runtime_run_tool(const char *const *words, bool *succeeded);

/* `text` may be any bytes. */
bool text_has_pattern(const char *text, const char *pattern);
