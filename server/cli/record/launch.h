/* Arranges for the runtimes that a command starts to name their code to perf. */
#pragma once

#include "server/host/runtimes.h"

#define RUNTIME_NONE "none"

/* A row of a command's GOptionEntry table. */
GOptionEntry runtime_option(char **value);

/* False after a usage error. `value` may be NULL. */
bool runtime_option_check(const char *value);

typedef struct {
    char **command;      /* to run in place of the given one, which is the same for a shell */
    const char *program; /* borrowed from the given one, past any wrappers; NULL if it is empty */
    CallGraph call_graph;
    GHashTable *pids; /* a set, to which the caller adds the processes that were recorded */
    bool arranged[RUNTIME_COUNT];
    char *mark; /* NAME=VALUE in the environment, if a JVM may outlive the command */
    time_t started;
} Launch;

/* Sets variables in this process's environment, and says on standard error what it did, or why not
 * and what to do. `runtime` is --runtime's value or NULL. */
Launch launch_arrange(char **command, const char *runtime);

/* Also takes a zeroed one. */
void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* Call each time that perf ends. Gets the perf maps of JVMs that still run, and removes the other
 * files that our options made a runtime write. */
void launch_finish(const Launch *launch);

/* Removes the perf maps of those in `pids` that have ended, if they were written only for us. */
void launch_remove_maps(const Launch *launch);
