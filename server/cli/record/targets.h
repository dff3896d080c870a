/* The running processes that -p or -t names. */
#pragma once

#include "server/host/runtimes.h"

typedef struct {
    GPtrArray *processes; /* RunningProcess: those whose perf maps are to be updated */
    char *name;           /* of the first process; NULL if there is none */
    CallGraph call_graph;
} Targets;

/* `tasks` is the option's value and `runtime` is --runtime's; either may be NULL. Says on standard
 * error what a process lacks, and what to do about it. */
Targets targets_inspect(const char *tasks, const char *runtime);
void targets_clear(Targets *targets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Targets, targets_clear)

/* Once perf has ended, puts their perf maps where the upload finds them. */
void targets_finish(const Targets *targets);

/* Removes the maps that had to be copied for that. */
void targets_remove_copies(const Targets *targets);
